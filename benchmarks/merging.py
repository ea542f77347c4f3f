"""Times `isolate`, `finish` and `clean`."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path

import workspaces
from timing import BARE, call, medians, process, row, settle
from workspaces import GATEDECK, shell

_BRANCHES = [f"work-{number}" for number in range(8)]
_SETUP = "mkdir -p built && sleep 1"


def _project(root: Path, files: int, check: str) -> Path:
    workspaces.packages(root, 20, files)
    workspaces.write(root / "gatedeck.yaml", json.dumps({"project": {"checks": {"tests": check}, "setup": _SETUP}}))
    workspaces.write(root / ".gitignore", "built\n")
    workspaces.commit(root)
    shell(root, "git", "config", "user.name", "bench")
    shell(root, "git", "config", "user.email", "bench@example.invalid")
    settle(root)
    return root


def _queue(root: Path) -> None:
    rounds = itertools.count()

    def eight_green_branches() -> None:
        number = next(rounds)
        for name in _BRANCHES:
            shell(root, "git", "switch", "-qc", name, "main")
            workspaces.write(root / f"{name}.py", f"VALUE = {number}\n")
            workspaces.commit(root)
        shell(root, "git", "switch", "-q", "main")

    def one_by_one() -> None:
        for name in _BRANCHES:
            shell(root, GATEDECK, "finish", name)

    at_once = call(lambda: shell(root, GATEDECK, "finish", *_BRANCHES), eight_green_branches)
    queue, singly = medians(at_once, call(one_by_one, eight_green_branches), turns=1)
    row("`finish` of 8 branches one by one, with a check of 10 s", singly, queue, "all at once")


def _worktrees(root: Path, name: str) -> None:
    numbers = itertools.count()

    def by_hand() -> None:
        folder = f"{root}-by-hand-{next(numbers)}"
        shell(root, "git", "worktree", "add", folder)
        subprocess.run(_SETUP, shell=True, cwd=folder, check=True)

    def remove_worktrees() -> None:
        for folder in root.parent.glob(f"{root.name}-*"):
            shutil.rmtree(folder)
        shell(root, "git", "worktree", "prune")

    isolate = call(lambda: shell(root, GATEDECK, "isolate", f"w{next(numbers)}", "--worktree"), remove_worktrees)
    ours, theirs = medians(isolate, call(by_hand, remove_worktrees), turns=5)
    row(f"`isolate --worktree`, {name}", ours, theirs, "`git worktree add` and `setup`")

    def commit_in_a_worktree() -> None:
        shell(root, GATEDECK, "isolate", "work", "--worktree")
        workspaces.write(Path(f"{root}-work/work.py"), f"VALUE = {next(numbers)}\n")
        workspaces.commit(Path(f"{root}-work"))
        shell(Path(f"{root}-work"), GATEDECK, "run")

    def merge_by_hand() -> None:
        commit_in_a_worktree()
        shell(root, "git", "merge", "work")

    finish = process(root, GATEDECK, "finish", "work", before=commit_in_a_worktree)
    clean = process(root, GATEDECK, "clean", before=merge_by_hand)
    finished, cleaned, bare = medians(finish, clean, process(root, *BARE), turns=3)
    row(f"`finish`, reusing a pass, {name}", finished, bare, "F")
    row(f"`clean` of one worktree, {name}", cleaned, bare, "F")


def merging(scratch: Path) -> None:
    for files in (500, 10_000):
        _worktrees(_project(scratch / f"files{files}", files, "true"), f"{files:,} files")
    _queue(_project(scratch / "queue", 500, "sleep 10"))
