"""Adds a worktree whole or not at all. Until it is prepared, it is locked and on no branch."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.git.client import Git
from gatedeck.domain.system.run_locks import lock_file
from gatedeck.domain.system.storage import Storage

_LOCK_REASON = "gatedeck isolate has not finished preparing it"


def _is_unprepared(git: Git) -> bool:
    return (Storage(git.layout.git_dir).content("locked") or b"").strip() == _LOCK_REASON.encode()


def unlock_prepared_worktree(git: Git) -> None:
    if _is_unprepared(git):
        Storage(git.layout.git_dir).remove("locked")


def _add(git: Git, top: str, branch: str, commit: str) -> None:
    if os.path.lexists(top) and (not os.path.isdir(top) or os.listdir(top)):
        raise RefusedError(f"{top} exists; give --path another folder")
    # Git still lists a worktree whose folder was deleted by hand, and keeps its place and its branch reserved.
    for other, other_branch in Git(git.top).worktrees():
        if (other == top or other_branch == branch) and not os.path.exists(f"{other}/.git"):
            git.run("worktree", "remove", "--force", other)
    git.run("worktree", "add", "--quiet", "--detach", "--lock", f"--reason={_LOCK_REASON}", top, commit)


@contextmanager
def new_worktree(git: Git, top: str, branch: str, commit: str) -> Iterator[None]:
    """Adds a worktree at the commit, and removes it if the block fails. One that a kill left unprepared is reused."""
    lock = Storage(git.layout.common_dir).prepare(f"gatedeck/isolate-{digest(branch)[:12]}.lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_file(lock, wait=False))
        except BlockingIOError:
            raise RefusedError(f"another `isolate` is preparing {branch}") from None
        there = Git(top, "submodule.recurse=false")
        if os.path.isfile(f"{top}/.git") and _is_unprepared(there):
            there.run("checkout", "--quiet", "--detach", commit)
            yield
            return
        was_there = os.path.exists(f"{top}/.git")
        try:
            _add(Git(git.root, "submodule.recurse=false"), top, branch, commit)
            yield
        except BaseException:
            if not was_there and os.path.exists(f"{top}/.git") and not there.query("branch", "--show-current"):
                git.query("worktree", "remove", "--force", "--force", top)
            raise
