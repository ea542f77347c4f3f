"""Times gatedeck as whole processes. Every figure is a ratio to something timed in the same turns.

Usage: run.py [GROUP ...]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import workspaces
from workspaces import GATEDECK

BARE = (sys.executable, "-c", "import argparse, json, subprocess, hashlib")
Timed = Callable[[], float]


def process(root: Path, *command: str, before: Callable[[], object] = lambda: None) -> Timed:
    def once() -> float:
        before()
        began = time.perf_counter()
        done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        return time.perf_counter() - began

    return once


def medians(*timed: Timed, turns: int = 21) -> list[float]:
    """Takes turns, so that a busy moment of the machine falls on all alike. The first turn warms up."""
    rows = [[once() for once in timed] for _ in range(turns + 1)][1:]
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def row(work: str, seconds: float, base: float, unit: str) -> None:
    print(f"| {work} | {seconds * 1000:.0f} ms | {seconds / base:.2f} × {unit} ({base * 1000:.0f} ms) |", flush=True)


def settle(root: Path) -> None:
    """Git reads again whatever was written in the second of its index, which no tree in use goes on doing."""
    time.sleep(2.1)
    workspaces.shell(root, "git", "status")


def editor(root: Path) -> Callable[[], object]:
    return lambda: (root / "pkg0/part0/file0.py").write_text(f"VALUE = {time.time_ns()}\n")


def corpus(scratch: Path) -> None:
    for name in ("qmonster", "missionforge", "missionforge-shop", "musts"):
        if root := workspaces.corpus_copy(scratch, name):
            settle(root)
            commands = ("status", "check", "history")
            bare, *times = medians(process(root, *BARE), *(process(root, GATEDECK, c, "--json") for c in commands))
            for command, seconds in zip(commands, times, strict=True):
                row(f"{name}: warm `{command} --json`", seconds, bare, "F")
            cold = process(
                root, GATEDECK, "status", "--json", before=lambda r=root: shutil.rmtree(r / ".mission/local")
            )
            row(f"{name}: `status --json`, no cache", *medians(cold, process(root, *BARE), turns=5), "F")


def commands(scratch: Path) -> None:
    workspaces.shell(scratch, GATEDECK, "demo", "demo")
    root = scratch / "demo"
    settle(root)
    lines = ("status", "next", "why auth/unit", "validate", "plan", "report", "evidence layering --text Fine")
    bare, *times = medians(process(root, *BARE), *(process(root, GATEDECK, *line.split()) for line in lines))
    for line, seconds in zip(lines, times, strict=True):
        row(f"demo: `{line.split()[0]}`", seconds, bare, "F")

    from gatedeck.domain.api import Workspace

    def board(workspace: Workspace = Workspace.open(root)) -> float:  # noqa: B008
        began = time.perf_counter()
        workspace.board()
        return time.perf_counter() - began

    row("demo: `Workspace.board()`", *medians(board, process(root, *BARE)), "F")


def files(scratch: Path) -> None:
    for count in (10_000, 100_000):
        root = workspaces.flat(scratch / str(count), 50, count)
        settle(root)
        clean = process(root, GATEDECK, "check")
        for label, check in (
            ("clean", clean),
            ("one file just edited", process(root, GATEDECK, "check", before=editor(root))),
        ):
            seconds, bare, git = medians(check, process(root, *BARE), process(root, "git", "status"), turns=11)
            row(f"`check`, 50 gates, {count:,} files, {label}", seconds, bare + git, "(F + `git status`)")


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


GROUPS = {group.__name__: group for group in (corpus, commands, files, dag, peers)}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Work | Median | Ratio |\n|---|---|---|")
    for group in sys.argv[1:] or GROUPS:
        with tempfile.TemporaryDirectory(prefix="gatedeck-bench-") as folder:
            GROUPS[group](Path(folder))
