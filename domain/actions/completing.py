"""Closing work: run what is unmet, and record the completion only if nothing remains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..actor import Actor
from ..board import ACCEPTED_RISK, CLOSED, FINISHED, Board, GateStatus
from ..errors import RefusedError
from ..evaluation import Evaluation
from ..model import Mission, Owner
from ..records import BINDING_LENGTH, COMPLETION, REOPENING, Record
from ..scene import Scene
from ..workspace import Workspace
from .claiming import workable_scene
from .outcome import Outcome
from .recording import append, note_goalposts
from .running import DEFAULTS, RunOptions, run_targets


class Completion(NamedTuple):
    """`record` is None when the work is not complete; `board.unmet` then says why."""

    record: Record | None
    board: Board
    outcomes: Sequence[Outcome] = ()


def _summary(status: GateStatus) -> dict[str, Any]:
    run = status.record.data if status.record else {}
    evidence = {key: run[key] for key in ("command", "exit_code", "value") if key in run}
    return {"id": status.id, "state": status.state, "record": status.record and status.record.id, **evidence}


def _record(scene: Scene, owner: Owner, board: Board, actor: Actor) -> Record:
    risks = {status.id: status.reason for status in board.gates if status.state == ACCEPTED_RISK}
    earlier = scene.progress(owner.id).completion
    if earlier and earlier.data["risks"].keys() == risks.keys():
        return earlier
    unchecked = any(gate.kind == "completion" for gate in owner.gates)
    origin = scene.work(owner.id).origin
    data = {
        "outcome": "accepted-risk" if risks else "unchecked" if unchecked else "verified",
        "risks": risks,
        "since": origin and origin.data["commit"],
        "gates": [_summary(status) for status in board.gates if status.gate.kind != "completion"],
        "counts": {s.id: s.value for s in board.gates if "builtin" in s.gate.spec and s.gate.owner == owner.id},
        "changes": scene.source_changes(owner.id) or {},
    }
    note_goalposts(scene, actor, starting=True)
    seen = [entry.id for entry in scene.ledger.entries(owner.id, COMPLETION, REOPENING)]
    bound = owner.digest[:BINDING_LENGTH] if isinstance(owner, Mission) else ""
    return append(scene, COMPLETION, owner.id, actor, data, bound_to=bound, supersedes=seen)


def _seal(evaluation: Evaluation, owner: Owner, actor: Actor, *, asked_for: bool) -> Record | None:
    scene, board = workable_scene(evaluation, owner), evaluation.narrowed(owner)
    if scene.work_is_absent(owner.id):
        raise RefusedError(f"{owner.id} is complete, but its changes are not in this tree; merge or restore them")
    # Where a sub-mission has no gate, being told that it is complete is all there is to go on.
    told = f"{owner.id}/completion" if asked_for and not isinstance(owner, Mission) else ""
    if board.errors or any(status.id != told for status in board.unmet):
        return None
    return _record(scene, owner, board, actor)


def complete(
    workspace: Workspace, name: str | None = None, *, actor: Actor | None = None, options: RunOptions = DEFAULTS
) -> Completion:
    """Complete a sub-mission, or a mission with those of its sub-missions that are still open."""
    evaluation = workspace.evaluate()
    owner = evaluation.owner(name)
    if evaluation.mission_status(owner).state == CLOSED:
        scene = evaluation.scene(owner)
        return Completion(scene.progress(scene.mission.id).completion, evaluation.narrowed(owner))
    workable_scene(evaluation, owner)
    actor = actor or Actor.here(workspace.git)
    outcomes, evaluation = run_targets(workspace, evaluation, [owner], actor, options)
    owner = evaluation.owner(owner.id)

    for sub in owner.sub_missions if isinstance(owner, Mission) else ():
        if evaluation.owner_status(sub).state not in FINISHED:
            if not _seal(evaluation, sub, actor, asked_for=False):
                return Completion(None, evaluation.narrowed(owner), outcomes)
            evaluation = workspace.evaluate()
    if record := _seal(evaluation, owner, actor, asked_for=True):
        evaluation = workspace.evaluate()
    return Completion(record, evaluation.narrowed(owner), outcomes)
