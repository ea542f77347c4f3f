"""Reads the checkpoints of a piece of work."""

from gatedeck.domain.model.records import CHECKPOINT
from gatedeck.domain.model.views import Checkpoint
from gatedeck.domain.work.context import MissionContext

CHECKPOINT_TEXTS = ("next", "completed", "evidence", "risk")


def checkpoints(context: MissionContext, owner_id: str) -> list[Checkpoint]:
    """Lists the checkpoints of a mission or sub-mission, newest first."""
    tasks = {task.text for task in context.mission.tasks}
    found = []
    if owner_id == context.mission.id:
        found = [Checkpoint._make(row) for row in context.mission.notes.external_checkpoints]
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
