"""The switch with which a human stops the hooks from holding or refusing agents, in every worktree."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.workspace import Workspace

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation


class Pause(NamedTuple):
    by: str
    since: float


PAUSES = JsonStore("pause", Pause)


def pause_of(workspace: Workspace, evaluation: Evaluation | None = None) -> Pause | None:
    for storage in workspace.every_storage(evaluation):
        for pause in PAUSES.all(storage):
            return pause
    return None
