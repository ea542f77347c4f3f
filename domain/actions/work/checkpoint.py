"""Saves where work stands."""

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import sound_scene
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.records import CHECKPOINT, Record
from gatedeck.domain.recorder import append
from gatedeck.domain.text import some
from gatedeck.domain.workspace import Workspace


def checkpoint(
    workspace: Workspace,
    name: str | None = None,
    *,
    next: str,
    task: str = "",
    completed: str = "",
    evidence: str = "",
    risk: str = "",
    actor: Actor | None = None,
) -> Record:
    """`task` is the number of one of the mission's tasks."""
    if not next.strip():
        raise GatedeckError("say what comes next, with --next")
    evaluation = workspace.evaluate()
    owner = work_in_hand(evaluation, name)
    scene = sound_scene(evaluation, owner)
    tasks = {known.id: known.text for known in scene.mission.tasks if known.id}
    if task and task not in tasks:
        raise GatedeckError(f"{scene.mission.id} has no task {task}; it has {some(tasks, 10) or 'none with a number'}")
    data = {
        "task": task,
        "task_text": tasks.get(task, ""),
        "next": next,
        "completed": completed,
        "evidence": evidence,
        "risk": risk,
    }
    return append(scene, CHECKPOINT, owner.id, actor or Actor.here(workspace.git), data)
