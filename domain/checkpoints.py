"""Where work stood: its checkpoints, and what an agent needs to take it up again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .board import ACTIVE, BLOCKED, CLOSED, ERROR, FINISHED, GateStatus, MissionStatus, SubStatus
from .errors import GatedeckError
from .evaluation import Evaluation
from .model import Owner
from .records import CHECKPOINT
from .scene import Scene
from .words import shell_word, some

TEXTS = ("next", "completed", "evidence", "risk")


class Checkpoint(NamedTuple):
    """It is `stale` once its task has been reworded or removed."""

    task: str
    next: str
    completed: str
    evidence: str
    risk: str
    time: str
    by: str
    stale: bool


def checkpoints(scene: Scene, owner_id: str) -> list[Checkpoint]:
    """Newest first."""
    tasks = {task.text for task in scene.mission.tasks}
    found = [
        Checkpoint(**theirs) for theirs in scene.mission.notes.get("checkpoints", ()) if owner_id == scene.mission.id
    ]
    found.sort(key=lambda checkpoint: checkpoint.time)
    for record in scene.ledger.readable(scene.ledger.entries(owner_id, CHECKPOINT)):
        data = record.data
        is_stale = bool(data["task"]) and data["task_text"] not in tasks
        found.append(
            Checkpoint(
                task=data["task"], time=record.time, by=record.who, stale=is_stale, **{key: data[key] for key in TEXTS}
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


def _candidates(evaluation: Evaluation) -> Sequence[MissionStatus | SubStatus]:
    """What is held in this checkout, or has this branch for its own; else the active missions; else the open ones."""
    missions = evaluation.board.missions
    everything = [status for mission in missions for status in mission.with_subs]
    held = [
        status for status in everything if status.claim and status.claim.data["checkout"] == evaluation.facts.checkout
    ]
    held = held or [status for status in everything if evaluation.scene(status.owner).isolation(status.id)]
    return held or [one for one in missions if one.state == ACTIVE] or [one for one in missions if one.state != CLOSED]


def work_in_hand_if_any(evaluation: Evaluation) -> Owner | None:
    """Where several parts of one mission are held, that mission."""
    found = _candidates(evaluation)
    missions = {evaluation.scene(status.owner).mission.id for status in found}
    return found[0].owner if len(found) == 1 else evaluation.owner(*missions) if len(missions) == 1 else None


def work_in_hand(evaluation: Evaluation, name: str | None) -> Owner:
    found = _candidates(evaluation) if name is None else ()
    if len(found) > 1:
        raise GatedeckError(f"name one of {some([status.id for status in found], 6)}")
    return found[0].owner if found else evaluation.owner(name)


def resume(evaluation: Evaluation, name: str | None = None) -> Resumption:
    owner = work_in_hand(evaluation, name)
    scene, status, board = evaluation.scene(owner), evaluation.owner_status(owner), evaluation.narrowed(owner)
    todo = [gate for gate in board.unmet if gate.waiting_on != "human" and gate.state != ERROR]
    # A human's judgment of the finished work blocks nothing while there is work left to do.
    stopping = [
        gate
        for gate in board.unmet
        if gate not in todo and (not todo or gate.gate.kind == "plan" or gate.is_escalated or gate.state == ERROR)
    ]
    blockers = [*map(str, board.errors), *(f"{gate.id}: {gate.reason}; next: {gate.next}" for gate in stopping)]
    if isinstance(status, SubStatus) and status.state == BLOCKED:
        blockers.append(f"it is blocked {status.reason}")
    changes = {} if scene.progress(owner.id).damage or status.state == CLOSED else scene.source_changes(owner.id)
    return Resumption(status, next(iter(checkpoints(scene, owner.id)), None), list(changes or ()), blockers, todo)
