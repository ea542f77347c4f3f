"""Keeps the list of the repositories in which this user works with gatedeck, for `--all`."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import lstat, user_storage
from gatedeck.domain.workspace import Workspace


class _Repository(NamedTuple):
    root: str
    used: float


_FOLDER = "repositories"
_DAY_SECONDS = 86400
_LISTED_DAYS = 30
# A repository that has this file in its git folder is never listed, as a demo should not be.
UNLISTED = "gatedeck/unlisted"
_REPOSITORIES = JsonStore("repository", _Repository, folder=_FOLDER)


def main_root(workspace: Workspace) -> str:
    """Gives the same workspace's folder in the repository's main worktree."""
    if not workspace.git.layout.is_linked_worktree:
        return workspace.root
    return next((root for root, _ in workspace.git.worktrees() if os.path.isdir(root)), workspace.root)


def register_repository(workspace: Workspace) -> None:
    # An agent's sandbox may not write to the home folder.
    with suppress(OSError, GatedeckError):
        if os.path.exists(f"{workspace.git.layout.common_dir}/{UNLISTED}"):
            return
        root, storage = main_root(workspace), user_storage()
        known = _REPOSITORIES.get(storage, root)
        if known is None or time.time() - known.used > _DAY_SECONDS:
            _REPOSITORIES.put(storage, root, _Repository(root, time.time()))


def repositories_in_use() -> list[Workspace]:
    """Gives those that were used in the last 30 days, and that are there now."""
    since = time.time() - _LISTED_DAYS * _DAY_SECONDS
    workspaces = []
    for root in sorted(repository.root for repository in _REPOSITORIES.all(user_storage()) if repository.used > since):
        with suppress(OSError, GatedeckError):
            if os.path.isdir(root) and Workspace(root).is_in_use():
                workspaces.append(Workspace(root))
    return workspaces


def by_name(workspaces: Sequence[Workspace]) -> dict[str, Workspace]:
    """Names each workspace by its folder, with as many of that folder's parents as tell it from the others."""

    def ending(workspace: Workspace, depth: int) -> str:
        return "/".join(workspace.root.split("/")[-depth:])

    named = {}
    for workspace in workspaces:
        depth = 1
        while any(other is not workspace and ending(other, depth) == ending(workspace, depth) for other in workspaces):
            depth += 1
        named[ending(workspace, depth)] = workspace
    return named


def repositories_stamp() -> int:
    """Gives a number that changes when a repository is added."""
    found = lstat(user_storage().path(_FOLDER))
    return found.st_mtime_ns if found else 0
