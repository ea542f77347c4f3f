"""Saves where work stands."""

from ..actor import Actor
from ..checkpoints import work_in_hand
from ..errors import GatedeckError
from ..records import CHECKPOINT, Record
from ..words import some
from ..workspace import Workspace
from .recording import append, sound_scene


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
