"""Where work stood: its checkpoints, and what an agent needs to take it up again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.board import BLOCKED, CLOSED, ERROR, FINISHED, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.records import CHECKPOINT
from gatedeck.domain.model.views import Checkpoint
from gatedeck.domain.text import shell_word
from gatedeck.domain.work.context import MissionContext

TEXTS = ("next", "completed", "evidence", "risk")


def checkpoints(context: MissionContext, owner_id: str) -> list[Checkpoint]:
    """Newest first."""
    tasks = {task.text for task in context.mission.tasks}
    found = [
        Checkpoint._make(row) for row in context.mission.notes.external_checkpoints if owner_id == context.mission.id
    ]
    found.sort(key=lambda checkpoint: checkpoint.time)
    for record in context.ledger.readable(context.ledger.entries(owner_id, CHECKPOINT)):
        data = record.data_of(CHECKPOINT)
        is_stale = bool(data["task"]) and data["task_text"] not in tasks
        found.append(
            Checkpoint(
                data["task"],
                data["next"],
                data["completed"],
                data["evidence"],
                data["risk"],
                record.time,
                record.who,
                is_stale,
            )
        )
    return found[::-1]


class Resumption(NamedTuple):
    """`blockers` is what the agent cannot remove by itself; `todo`, what it can."""

    status: MissionStatus | SubStatus
    checkpoint: Checkpoint | None
    changed: Sequence[str]
    blockers: Sequence[str]
    todo: Sequence[GateStatus]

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


def resume(evaluation: Evaluation, name: str | None = None) -> Resumption:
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
    changes = {} if context.work_state(owner.id).damage or status.state == CLOSED else context.source_changes(owner.id)
    return Resumption(status, next(iter(checkpoints(context, owner.id)), None), list(changes or ()), blockers, todo)
