"""The switch with which a human stops the hooks from holding or refusing agents, in every worktree."""

from typing import NamedTuple

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.workspace import Workspace


class Pause(NamedTuple):
    by: str
    since: float


PAUSES = JsonStore("pause", Pause)


def pause_of(workspace: Workspace, evaluation: Evaluation | None = None) -> Pause | None:
    return next((pause for storage in workspace.every_storage(evaluation) for pause in PAUSES.all(storage)), None)
