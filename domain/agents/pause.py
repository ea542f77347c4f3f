"""The switch with which a human stops the hooks from holding or refusing agents, in every worktree."""

from typing import NamedTuple

from ..evaluation import Evaluation
from ..workspace import Workspace
from .shelf import Shelf


class Pause(NamedTuple):
    by: str
    since: float


PAUSES = Shelf("pause", Pause)


def pause_of(workspace: Workspace, evaluation: Evaluation | None = None) -> Pause | None:
    return next((pause for storage in workspace.every_storage(evaluation) for pause in PAUSES.all(storage)), None)
