"""Closing work: run what is unmet, and record the completion only if nothing remains."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from gatedeck.domain.actions.work.start import workable_context
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.completion import lacks_gates
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import ACCEPTED_RISK, CLOSED, FINISHED, Board, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Mission, Owner, SubMission
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.record_data import ChoiceData, CompletedGate, CompletionData
from gatedeck.domain.model.records import BINDING_LENGTH, CHOICE, COMPLETION, REOPENING, Record
from gatedeck.domain.recorder import append, record_plan_snapshot, snapshot_of
from gatedeck.domain.runner.scheduler import DEFAULTS, RunOptions, run_targets
from gatedeck.domain.text import shell_word
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.location import other_location
from gatedeck.domain.workspace import Workspace


class Completion(NamedTuple):
    """`record` is None when the work is not complete; `board.unmet` then says why."""

    record: Record | None
    board: Board
    outcomes: Sequence[Outcome] = ()


def _summary(status: GateStatus) -> CompletedGate:
    record = status.record
    summary: CompletedGate = {"id": status.id, "state": status.state, "record": record.id if record else None}
    if "command" in status.run:
        summary["command"], summary["exit_code"] = status.run["command"], status.run["exit_code"]
    if record and "value" in record.result:
        summary["value"] = record.result["value"]
    if status.gate.notes.chosen_by:
        summary["chosen_by"] = status.gate.notes.chosen_by
    return summary


def _changes(context: MissionContext, owner: Owner, earlier: Record | None) -> Changes:
    """Completing a sub-mission again adds the later fixes inside its fence, for which its siblings are then excused."""
    if earlier is None or isinstance(owner, Mission):
        return context.source_changes(owner.id) or {}
    busy = sum(
        bit
        for sub_id, bit in context.bits.items()
        if context.work_state(sub_id).claim and not context.work_state(sub_id).done
    )
    fixes = {
        path: pair
        for path, pair in (context.own_changes(owner.id) or {}).items()
        if context.fences.containing(path) & (context.bits[owner.id] | busy) == context.bits[owner.id]
        and path not in context.checkout.metadata
    }
    return earlier.changes | fixes


def _outcome(owner: Owner, risks: Mapping[str, str]) -> str:
    if risks:
        return "accepted-risk"
    if isinstance(owner, SubMission) and lacks_gates(owner):
        return "unchecked"
    return "verified"


def _says_the_same(earlier: Record, owner: Owner, data: CompletionData) -> bool:
    if earlier.risks.keys() != data["risks"].keys() or earlier.changes != data["changes"]:
        return False
    return isinstance(owner, SubMission) or earlier.data_of(COMPLETION)["content"] == data["content"]


def _record(context: MissionContext, owner: Owner, board: Board, actor: Actor) -> Record:
    risks = {status.id: status.reason for status in board.gates if status.state == ACCEPTED_RISK}
    earlier, origin = context.work_state(owner.id).completion, context.work(owner.id).origin
    data: CompletionData = {
        "outcome": _outcome(owner, risks),
        "risks": risks,
        "since": origin.commit if origin else context.checkout.branch_point,
        "gates": [_summary(status) for status in board.gates if not status.traits.is_placeholder],
        "counts": {
            s.id: s.value for s in board.gates if kind_of(s.gate).is_counted(s.gate) and s.gate.owner == owner.id
        },
        "changes": _changes(context, owner, earlier),
        "content": context.tree.fingerprint(context.checkout.scope()).digest[:BINDING_LENGTH],
    }
    if earlier and _says_the_same(earlier, owner, data):
        return earlier
    plan_snapshot = record_plan_snapshot(context, actor, starting=True)
    bound = ""
    if isinstance(owner, Mission):
        bound = owner.digest[:BINDING_LENGTH]
        sequences = {subject: context.ledger.last_sequence(subject) for subject in sorted(owner.subjects())}
        data["seen"] = {subject: last for subject, last in sequences.items() if last}
        if plan_snapshot:
            data["seen"][plan_snapshot.subject] = plan_snapshot.sequence
        if context.checkout.default_branch.is_checked_out:
            data["snapshot"] = snapshot_of(context)["snapshot"]
    seen = [entry.id for entry in context.ledger.entries(owner.id, COMPLETION, REOPENING)]
    return append(context, COMPLETION, owner.id, actor, data, bound_to=bound, supersedes=seen)


def _seal(evaluation: Evaluation, owner: Owner, actor: Actor, *, asked_for: bool) -> Record | None:
    context, board = workable_context(evaluation, owner), evaluation.narrowed(owner)
    if context.work_is_absent(owner.id):
        raise RefusedError(f"{owner.id} is complete, but its changes are not in this tree; merge or restore them")
    # Where a sub-mission has no gate, being told that it is complete is all there is to go on.
    is_checked = context.mission.notes.is_direct and any(status.gate.command for status in board.gates)
    told = f"{owner.id}/completion" if asked_for and (is_checked or not isinstance(owner, Mission)) else ""
    if board.errors or any(status.id != told for status in board.unmet):
        return None
    return _record(context, owner, board, actor)


def _choose(context: MissionContext, owner: Owner, command: str, actor: Actor) -> bool:
    """Put the command on the record as a gate of this work. False if it is one already."""
    if any(gate.command == command and gate.notes.chosen_by for gate in owner.gates):
        return False
    names = (f"{owner.id}/verify" + (f"-{number}" if number > 1 else "") for number in count(1))
    gate_id = next(name for name in names if name not in owner.subjects() and not context.ledger.last_sequence(name))
    append(context, CHOICE, owner.id, actor, ChoiceData(gate=gate_id, command=command))
    return True


def _refuse_absent_work(context: MissionContext, owner: Owner) -> None:
    for part in owner.owners if isinstance(owner, Mission) else [owner]:
        if not context.work_state(part.id).done and (where := other_location(context, part.id)):
            remedy = "merge that branch"
            if not context.work_state(part.id).completed_on:
                remedy = f"complete it there, or `gatedeck start {shell_word(part.id)} --take-over`"
            raise RefusedError(f"{part.id} is {where}, and this tree lacks that work; {remedy}")


def complete(
    workspace: Workspace,
    name: str | None = None,
    *,
    verify: str = "",
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Completion:
    """Complete a sub-mission, or a mission with those of its sub-missions that are still open.

    `verify` adds a command gate.
    """
    evaluation = workspace.evaluate()
    owner = evaluation.owner(name)
    if evaluation.mission_status(owner).state == CLOSED:
        if verify.strip():
            raise RefusedError(f"{owner.id} is closed, so nothing more is run for it; start another change")
        context = evaluation.context(owner)
        return Completion(context.work_state(context.mission.id).completion, evaluation.narrowed(owner))
    _refuse_absent_work(workable_context(evaluation, owner), owner)
    actor = actor or Actor.here(workspace.git)
    if verify.strip() and _choose(evaluation.context(owner), owner, verify.strip(), actor):
        evaluation = workspace.evaluate()
        owner = evaluation.owner(owner.id)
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
