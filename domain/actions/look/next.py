"""Finds the work that is ready to start."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.model.board import FINISHED, Board, MissionStatus, SubStatus
from gatedeck.domain.workspace import Workspace


class NextWork(NamedTuple):
    """`total` counts the finished work too."""

    ready: Sequence[SubStatus | MissionStatus]
    waiting: Sequence[SubStatus | MissionStatus]
    total: int
    board: Board

    def as_json(self) -> dict[str, Any]:
        return {
            "ready": [status.id for status in self.ready],
            "waiting": [status.as_json() for status in self.waiting],
            "problems": [problem._asdict() for problem in self.board.problems],
        }


def next_work(workspace: Workspace, mission: str | None = None) -> NextWork:
    evaluation = workspace.evaluate()
    board = evaluation.narrowed(evaluation.owner(mission)) if mission else evaluation.board
    ready = evaluation.ready(mission)
    ready_ids = {status.id for status in ready}
    work = [unit for status in board.missions for unit in status.units]
    waiting = [status for status in work if status.state not in FINISHED and status.id not in ready_ids]
    return NextWork(ready, waiting, len(work), board)
