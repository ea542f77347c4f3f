"""The switch with which a human stops the hooks from holding or refusing agents, in every worktree."""

from typing import NamedTuple

from ..workspace import Workspace
from .shelf import Shelf


class Pause(NamedTuple):
    by: str
    since: float


PAUSES = Shelf("pause", Pause)


def pause_of(workspace: Workspace) -> Pause | None:
    return next((pause for storage in workspace.every_storage() for pause in PAUSES.all(storage)), None)
