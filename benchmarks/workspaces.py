"""Generated workspaces, and copies of real ones, for the benchmarks."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gatedeck.domain.digest import digest
from gatedeck.domain.model.records import encode_record, parse

GATEDECK = str(Path(sys.executable).with_name("gatedeck"))
CORPUS = Path(os.environ.get("GATEDECK_CORPUS", Path(__file__).resolve().parents[2] / "shared" / "corpus"))
_IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")


def shell(root: Path, *command: str) -> None:
    subprocess.run(command, cwd=root, check=True, capture_output=True)


def commit(root: Path) -> Path:
    shell(root, "git", "init", "-q", "--initial-branch=main")
    shell(root, "git", "add", "-A")
    shell(root, "git", *_IDENTITY, "commit", "-q", "--allow-empty", "-m", "Files")
    return root


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def corpus_copy(scratch: Path, name: str) -> Path | None:
    if not (CORPUS / name).is_dir():
        return None
    return commit(Path(shutil.copytree(CORPUS / name, scratch / name, copy_function=shutil.copyfile)))


def packages(root: Path, count: int, files: int) -> None:
    for number in range(files):
        write(root / f"pkg{number % count}/part{number // count // 50}/file{number}.py", f"VALUE = {number}\n")


def flat(root: Path, gates: int, files: int) -> Path:
    """One gate for each package, all passed and committed."""
    packages(root, gates, files)
    lines = [f"    g{n}: {{run: test -d pkg{n % 50}, paths: [pkg{n}/**]}}" for n in range(gates)]
    write(root / "mission.yaml", "\n".join(["mission:", "  title: Flat", "  goal: Be timed.", "  gates:", *lines, ""]))
    shell(commit(root), GATEDECK, "run")
    return commit(root)


def add_records(root: Path, total: int) -> Path:
    """Earlier runs of the same gates, each on other content, until the ledger has this many records."""
    ledger = root / ".mission/ledger"
    runs = [parse(path.read_bytes()) for path in sorted(ledger.glob("*.run.*"))]
    for number in range(total - len(os.listdir(ledger))):
        time = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        run = runs[number % len(runs)]._replace(
            binding=digest(number)[:32], sequence=2 + number // len(runs), time=time.isoformat()
        )
        record, content = encode_record({key: value for key, value in run._asdict().items() if key != "id"})
        (ledger / record.file_name).write_bytes(content)
    return commit(root)


def with_records(root: Path, total: int) -> Path:
    return add_records(flat(root, 50, 1_000), total)


def demo(root: Path) -> Path:
    shell(root.parent, GATEDECK, "demo", root.name)
    return root


def layered(root: Path, subs: int) -> Path:
    """Fenced sub-missions ten abreast, each with three gates that have passed, and its `scope`."""
    packages(root, subs, subs * 4)
    lines = ["mission:", "  title: Layered", "  goal: Be timed.", "  sub_missions:"]
    for n in range(subs):
        after = [f"s{other}" for other in (n - 10, n - 11) if other >= 0]
        gates = f"a: 'true', b: ':', c: {{run: pwd, paths: [pkg{n}/**]}}"
        lines.append(f"    s{n}: {{depends_on: {after}, allowed_paths: [pkg{n}/**], gates: {{{gates}}}}}")
    write(root / "mission.yaml", "\n".join([*lines, ""]))
    subprocess.run([GATEDECK, "run", "--force"], cwd=commit(root), capture_output=True, check=False)
    return commit(root)


def checked_three_ways(root: Path, checks: int, files: int) -> Path:
    """A MUSTS.yml and a .pre-commit-config.yaml that say the same."""
    packages(root, checks, files)
    ours = [f"  c{n}: {{uses: command, with: {{run: test -d pkg{n}}}, paths: [pkg{n}/**]}}" for n in range(checks)]
    write(root / "MUSTS.yml", "\n".join(["checks:", *ours, ""]))
    hook = "    - {{id: c{0}, name: c{0}, entry: test -d pkg{0}, files: ^pkg{0}/, "
    hook += "language: system, pass_filenames: false}}"
    theirs = ["repos:", "  - repo: local", "    hooks:", *map(hook.format, range(checks)), ""]
    write(root / ".pre-commit-config.yaml", "\n".join(theirs))
    return commit(root)


def under_way(root: Path, files: int) -> Path:
    """A branch that has merged main, with one sub-mission done and one held, and gates of several kinds."""
    packages(root, 20, files)
    subs = {
        f"s{n}": {"depends_on": [f"s{n - 1}"] if n % 3 else [], "allowed_paths": [f"pkg{n}"], "gates": {"a": "true"}}
        for n in range(6)
    }
    gates = {"all": "true", "look": {"judge": "human"}, "size": {"measure": "lines_added", "max": 500}}
    bounds = {"forbidden_paths": [".env"], "protected_paths": ["Makefile"], "review": True}
    mission = {"title": "Under way", "goal": "Be timed.", **bounds, "gates": gates, "sub_missions": subs}
    for name, text in {"mission.yaml": json.dumps({"mission": mission}), ".gitignore": ".env", ".env": "x"}.items():
        write(root / name, text)
    shell(commit(root), "git", "switch", "-c", "work")
    for name in ("s0", "s3"):
        shell(root, GATEDECK, "start", name)
        write(root / f"pkg{name[1]}/new.py", "NEW = 1\n")
    shell(root, GATEDECK, "complete", "s0")
    shell(commit(root), "git", "switch", "main")
    write(root / "pkg10/theirs.py", "NEW = 1\n")
    shell(commit(root), "git", "switch", "work")
    shell(root, "git", *_IDENTITY, "merge", "--no-edit", "main")
    subprocess.run([GATEDECK, "run"], cwd=root, capture_output=True, check=False)
    return commit(root)


def with_project_file(root: Path, files: int) -> Path:
    """Two project checks that have passed, and no mission."""
    packages(root, 20, files)
    project = {"checks": {"a": "true", "b": "pwd"}, "forbidden_paths": [".env"], "protected_paths": ["Makefile"]}
    write(root / "gatedeck.yaml", json.dumps({"project": project}))
    shell(commit(root), GATEDECK, "run")
    return root
