"""Says where work stood, and what an agent needs to take it up again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.model.board import BLOCKED, CLOSED, ERROR, FINISHED, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Owner, Problem
from gatedeck.domain.model.views import Checkpoint
from gatedeck.domain.reports.checkpoints import checkpoints
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


class Resumption(NamedTuple):
    """`blockers` is what the agent cannot remove by itself; `todo`, what it can."""

    status: MissionStatus | SubStatus
    checkpoint: Checkpoint | None
    changed: Sequence[str]
    blockers: Sequence[str]
    todo: Sequence[GateStatus]
    errors: Sequence[Problem]

    @property
    def continuation(self) -> str:
        if self.status.state in FINISHED and not self.todo:
            return "terminal"
        return "blocked" if self.blockers else "automatic"

    @property
    def next(self) -> str | None:
        if self.continuation != "automatic":
            return None
        return next(
            (status.next for status in self.todo if status.next), f"gatedeck complete {shell_word(self.status.id)}"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.status.id,
            "state": self.status.state,
            "continuation": self.continuation,
            "checkpoint": self.checkpoint and self.checkpoint._asdict(),
            "changed": self.changed,
            "blockers": self.blockers,
            "todo": [status.as_json() for status in self.todo],
            "next": self.next,
        }


def saved_checkpoints(workspace: Workspace, name: str | None = None) -> tuple[Owner, list[Checkpoint]]:
    """Gives the work that is meant, and its checkpoints, newest first."""
    evaluation = workspace.evaluate()
    owner = work_in_hand(evaluation, name)
    return owner, checkpoints(evaluation.context(owner), owner.id)


def resume(workspace: Workspace, name: str | None = None) -> Resumption:
    evaluation = workspace.evaluate()
    owner = work_in_hand(evaluation, name)
    context, status, board = evaluation.context(owner), evaluation.owner_status(owner), evaluation.narrowed(owner)
    todo = [gate for gate in board.unmet if gate.waiting_on != "human" and gate.state != ERROR]
    # A human's judgment of the finished work blocks nothing while there is work left to do.
    stopping = [
        gate
        for gate in board.unmet
        if gate not in todo and (not todo or gate.traits.blocks_work or gate.is_escalated or gate.state == ERROR)
    ]
    blockers = [*map(str, board.errors), *(f"{gate.id}: {gate.reason}; next: {gate.next}" for gate in stopping)]
    if isinstance(status, SubStatus) and status.state == BLOCKED:
        blockers.append(f"it is blocked {status.reason}")
    changes = {} if context.work_state(owner.id).damage or status.state == CLOSED else context.changes.files(owner.id)
    return Resumption(
        status, next(iter(checkpoints(context, owner.id)), None), list(changes or ()), blockers, todo, board.errors
    )
