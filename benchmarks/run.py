"""Times gatedeck as whole processes. Every figure is a ratio to something timed in the same turns.

Usage: run.py [GROUP ...]
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import agents
import integrity
import merging
import screen
import surfaces
import workspaces
from gatedeck.domain.vendors.registry import agent_variables
from timing import BARE, editor, medians, peak_megabytes, process, row, settle
from workspaces import GATEDECK


def corpus(scratch: Path) -> None:
    names = ("qmonster", "missionforge", "missionforge-shop", "musts", "bazelqueue", "openspec", "superflow-v1")
    for root in filter(None, [workspaces.corpus_copy(scratch, name) for name in names]):
        settle(root)
        commands = ["status", "check", "next", *(["history", "context"] if root.name == "qmonster" else [])]
        timed = [process(root, GATEDECK, command, "--json") for command in commands]
        if peer := root.name == "openspec" and shutil.which("openspec"):
            timed.append(process(root, peer, "list", "--json"))
        bare, *times = medians(process(root, *BARE), *timed)
        for command, seconds in zip(commands, times, strict=False):
            row(f"{root.name}: warm `{command} --json`", seconds, bare, "F")
        if peer:
            row("openspec: warm `status --json`", times[0], times[-1], "`openspec list --json`")
        cold = process(root, GATEDECK, "status", "--json", before=partial(drop_cache, root))
        row(f"{root.name}: `status --json`, no cache", *medians(cold, process(root, *BARE), turns=5), "F")


def drop_cache(root: Path) -> None:
    shutil.rmtree(root / ".mission/local/cache", ignore_errors=True)


def sizes(scratch: Path) -> None:
    """Ten times the files, the gates and the records; each time with the other two held still."""
    series = {
        "files": [workspaces.flat(scratch / f"f{n}", 50, n) for n in (1_000, 10_000, 100_000)],
        "gates": [workspaces.flat(scratch / f"g{n}", n, 4_000) for n in (200, 2_000)],
        "records": [workspaces.with_records(scratch / f"r{n}", n) for n in (500, 5_000, 50_000)],
    }
    for what, roots in series.items():
        for root in roots:
            settle(root)
        for line in ("check", "status --json", "history --json", "validate", "check, no cache"):
            words = (GATEDECK, *line.partition(",")[0].split())
            timed = [process(r, *words, before=partial(drop_cache, r) if "," in line else lambda: None) for r in roots]
            times, peaks = medians(*timed, turns=5), [peak_megabytes(root, *words) for root in roots]
            memory = f"a tenth of them; {peaks[-1]:.0f} MB, {peaks[-1] / peaks[-2]:.1f} ×"
            row(f"`{line}`, {int(roots[-1].name[1:]):,} {what}", times[-1], times[-2], memory)
    few, _, many = series["records"]
    for label, before in (("", lambda root: None), (", one file just edited", lambda root: editor(root)())):
        times = medians(*(process(root, GATEDECK, "check", before=partial(before, root)) for root in (many, few)))
        row(f"`check`, 50,000 records{label}", *times, "500 records")
    for root in series["files"][1:]:
        name = f"50 gates, {int(root.name[1:]):,} files"
        beside_git(root, name)
        surfaces.hooks_in(root, name, "pkg0/part0/file0.py")


def beside_git(root: Path, name: str) -> None:
    edit = editor(root)

    def commit() -> None:
        edit()
        workspaces.commit(root)

    for label, before in (("clean", lambda: None), ("one file just edited", edit), ("just after a commit", commit)):
        timed = process(root, GATEDECK, "check", before=before), process(root, *BARE), process(root, "git", "status")
        seconds, bare, git = medians(*timed, turns=11)
        row(f"`check`, {name}, {label}", seconds, 3 * bare + 1.5 * git, "(3 F + 1.5 `git status`)")


def midway(scratch: Path) -> None:
    for files in (10_000, 100_000):
        settle(root := workspaces.under_way(scratch / f"w{files}", files))
        beside_git(root, f"a mission under way, {files:,} files")


def project(scratch: Path) -> None:
    settle(root := workspaces.with_project_file(scratch / "project", 10_000))
    beside_git(root, "no mission, 10,000 files")
    surfaces.hooks_in(root, "no mission, 10,000 files", "pkg1/part0/file1.py")


def dag(scratch: Path) -> None:
    small, large = (workspaces.layered(scratch / f"dag{subs}", subs) for subs in (250, 500))
    settle(small)
    settle(large)
    for flags in (("--json",), ()):
        times = medians(*(process(root, GATEDECK, "status", *flags) for root in (large, small)), turns=11)
        row(f"`{' '.join(('status', *flags))}`, 500 sub-missions, 2,000 gates", *times, "250 with 1,000")


def peers(scratch: Path) -> None:
    """The same 50 trivial checks, one for each package of 200 files, through three runners."""
    root = workspaces.checked_three_ways(scratch / "peers", 50, 10_000)
    programs = {name: str(Path(sys.executable).with_name(name)) for name in ("prek", "pre-commit")}
    os.environ |= {"PREK_HOME": str(scratch / "prek"), "PRE_COMMIT_HOME": str(scratch / "pre-commit")}
    others = {f"`{name} run --all-files`": (path, "run", "--all-files") for name, path in programs.items()}
    others["`prek run --files` the edited one"] = (programs["prek"], "run", "--files", "pkg0/part0/file0.py")
    if not all(map(os.path.exists, programs.values())):
        print("| peers: skipped; install prek and pre-commit | | |")
        return
    settle(root)
    ours = {
        "`run`, first time": process(root, GATEDECK, "run", before=lambda: shutil.rmtree(root / ".mission", True)),
        "`run`, one file edited": process(root, GATEDECK, "run", before=editor(root)),
        "`run`, nothing changed": process(root, GATEDECK, "run"),
    }
    times = medians(*ours.values(), *(process(root, *command) for command in others.values()), turns=7)
    for label, seconds in zip(ours, times, strict=False):
        for other, base in zip(others, times[len(ours) :], strict=True):
            row(label, seconds, base, other)


_IN_ORDER = (
    corpus,
    surfaces.commands,
    surfaces.hooks,
    surfaces.api,
    sizes,
    midway,
    project,
    merging.merging,
    integrity.integrity,
    dag,
    peers,
    screen.dashboard,
    screen.review,
    agents.agents,
    agents.repositories,
)
GROUPS = {group.__name__: group for group in _IN_ORDER}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENSPEC_TELEMETRY"] = "0"
    for name in agent_variables():
        os.environ.pop(name, None)
    print("| Work | Median | Ratio |\n|---|---|---|")
    for group in sys.argv[1:] or GROUPS:
        with tempfile.TemporaryDirectory(prefix="gatedeck-bench-") as folder:
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
            os.environ["XDG_STATE_HOME"] = f"{folder}/state"
            GROUPS[group](Path(folder))
