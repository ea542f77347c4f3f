"""Marks a worktree whose work is being landed, so that the queue does not ask for that meanwhile."""

from contextlib import AbstractContextManager

from gatedeck.domain.git.client import Git
from gatedeck.domain.system.run_locks import is_locked, lock_file
from gatedeck.domain.system.storage import Storage

_LOCK = "gatedeck/landing.lock"


def landing(git: Git) -> AbstractContextManager[object]:
    return lock_file(Storage(git.layout.git_dir).prepare(_LOCK), wait=True)


def is_landing(git: Git) -> bool:
    return is_locked(f"{git.layout.git_dir}/{_LOCK}")
