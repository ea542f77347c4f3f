"""Git operations that have stopped half-way, such as a rebase that waits at a conflict."""

import os
from contextlib import suppress

from gatedeck.domain.git.client import Git

_MARKERS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisection",
}


def _lines(path: str) -> list[str]:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read()).splitlines()
    return []


def operation_in_progress(git_dir: str) -> str:
    """Names the operation that a checkout is in the middle of; empty if there is none."""
    return next((name for marker, name in _MARKERS.items() if os.path.exists(f"{git_dir}/{marker}")), "")


def branch_being_rebased(git_dir: str) -> str:
    """Gives "" unless a rebase has stopped, which leaves HEAD on no branch."""
    for folder in ("rebase-merge", "rebase-apply"):
        for ref in _lines(f"{git_dir}/{folder}/head-name"):
            if ref.startswith("refs/heads/"):
                return ref.removeprefix("refs/heads/")
    return ""


def git_dirs(git: Git) -> list[str]:
    """Gives the git folder of each of the repository's worktrees."""
    linked = f"{git.layout.common_dir}/worktrees"
    names = os.listdir(linked) if os.path.isdir(linked) else []
    return [git.layout.common_dir, *(f"{linked}/{name}" for name in names)]


def operation_on_branch(git: Git, branch: str) -> str:
    """Names an operation, in any worktree, that has left this branch and will move it or come back to it."""
    for git_dir in git_dirs(git):
        moved_along = _lines(f"{git_dir}/rebase-merge/update-refs")
        if branch_being_rebased(git_dir) == branch or f"refs/heads/{branch}" in moved_along:
            return "a rebase"
        if _lines(f"{git_dir}/BISECT_START") == [branch]:
            return "a bisection"
    return ""
