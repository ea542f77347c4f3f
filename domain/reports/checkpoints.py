"""Reads the checkpoints of a piece of work."""

from gatedeck.domain.model.records import CHECKPOINT, COMPLETION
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
    entries = context.ledger.entries(owner_id, CHECKPOINT)
    if context.mission.notes.is_permanent:
        # Those from before the last completion are of another task.
        completed = max((entry.sequence for entry in context.ledger.last(owner_id, COMPLETION)), default=0)
        entries = [entry for entry in entries if entry.sequence > completed]
    for record in context.ledger.readable(entries):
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
