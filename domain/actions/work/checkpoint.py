"""Saves where work stands."""

from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.record_data import CheckpointData
from gatedeck.domain.model.records import CHECKPOINT, Record
from gatedeck.domain.recorder import append
from gatedeck.domain.text import join_first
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
    """Records a checkpoint. `task` is the number of one of the mission's tasks."""
    if not next.strip():
        raise GatedeckError("say what comes next, with --next")
    evaluation = evaluate_to_act(workspace, actor)
    owner = work_in_hand(evaluation, name)
    context = valid_context(evaluation, owner)
    tasks = {known.id: known.text for known in context.mission.tasks if known.id}
    if task and task not in tasks:
        raise GatedeckError(
            f"{context.mission.id} has no task {task}; it has {join_first(tasks, 10) or 'none with a number'}"
        )
    data: CheckpointData = {
        "task": task,
        "task_text": tasks.get(task, ""),
        "next": next,
        "completed": completed,
        "evidence": evidence,
        "risk": risk,
    }
    actor = actor or Actor.here(workspace.git)
    return append(context, CHECKPOINT, owner.id, actor, data, is_local=context.mission.notes.is_permanent)
