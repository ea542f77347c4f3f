"""Closing work: run what is unmet, and record the completion only if nothing remains."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from gatedeck.domain.actions.work.start import claim_work, workable_context
from gatedeck.domain.activity import evaluate_to_act, human_claims_edits, work_accepted
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.missions import fenced_content
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.completion import lacks_gates
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.git.diff import keep_uncommitted
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import ACCEPTED_RISK, CLOSED, FINISHED, Board, GateStatus
from gatedeck.domain.model.definitions import Mission, Owner, SubMission
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.record_data import ChoiceData, CompletedGate, CompletionData
from gatedeck.domain.model.records import BINDING_LENGTH, CHOICE, COMPLETION, REOPENING, Record
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.recorder import append, record_plan_snapshot
from gatedeck.domain.runner.scheduler import run_targets
from gatedeck.domain.sources.project.format import PROJECT_FILE
from gatedeck.domain.text import join_first, shell_word
from gatedeck.domain.work.change_set import is_agreed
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
    if status.gate.notes.runs_after_checks:
        summary["reading"], summary["remarks"] = status.reason, list(status.remarks)
    if status.is_self_reported:
        summary["self_reported"] = True
    return summary


def _outcome(owner: Owner, board: Board, risks: Mapping[str, str]) -> str:
    if risks:
        return "accepted-risk"
    if any(status.is_self_reported for status in board.gates):
        return "self-reported"
    if isinstance(owner, SubMission) and lacks_gates(owner):
        return "unchecked"
    return "verified"


def _says_the_same(earlier: Record, owner: Owner, data: CompletionData) -> bool:
    if earlier.data_of(COMPLETION)["outcome"] != data["outcome"]:
        return False
    if earlier.risks.keys() != data["risks"].keys() or earlier.changes != data["changes"]:
        return False
    return isinstance(owner, SubMission) or earlier.data_of(COMPLETION)["content"] == data["content"]


def _record(context: MissionContext, owner: Owner, board: Board, actor: Actor) -> Record:
    risks = {status.id: status.reason for status in board.gates if status.state == ACCEPTED_RISK}
    earlier = context.work_state(owner.id).completion
    data: CompletionData = {
        "outcome": _outcome(owner, board, risks),
        "risks": risks,
        "since": context.inputs.base.commit,
        "gates": [_summary(status) for status in board.gates if not status.traits.is_placeholder],
        "counts": {
            s.id: s.value for s in board.gates if kind_of(s.gate).is_counted(s.gate) and s.gate.owner == owner.id
        },
        "changes": context.changes.files(owner.id) or {},
        "content": context.tree.fingerprint(context.checkout.scope()).digest[:BINDING_LENGTH],
    }
    if earlier and _says_the_same(earlier, owner, data):
        return earlier
    if context.mission.notes.is_permanent:
        return append(context, COMPLETION, owner.id, actor, data, is_local=True)
    if isinstance(owner, SubMission):
        # A later sub-mission's change to these files is measured from here.
        keep_uncommitted(context.checkout, data["changes"])
    plan_snapshot = record_plan_snapshot(context, actor, starting=True)
    bound = ""
    if isinstance(owner, Mission):
        bound = owner.digest[:BINDING_LENGTH]
        sequences = {subject: context.ledger.last_sequence(subject) for subject in sorted(owner.subjects())}
        data["seen"] = {subject: last for subject, last in sequences.items() if last}
        if plan_snapshot:
            data["seen"][plan_snapshot.subject] = plan_snapshot.sequence
        if fenced := fenced_content(context):
            data["fenced_content"] = fenced
    seen = [entry.id for entry in context.ledger.entries(owner.id, COMPLETION, REOPENING)]
    return append(context, COMPLETION, owner.id, actor, data, bound_to=bound, supersedes=seen)


def _complete_if_met(evaluation: Evaluation, owner: Owner, actor: Actor, *, asked_for: bool) -> Record | None:
    context, board = workable_context(evaluation, owner), evaluation.narrowed(owner)
    if context.work_is_absent(owner.id):
        raise RefusedError(f"{owner.id} is complete, but its changes are not in this tree; merge or restore them")
    # Where a sub-mission has no gate, being told that it is complete is all there is to go on.
    is_checked = any(
        status.gate.command and (context.mission.notes.is_direct or status.gate.notes.is_project_check)
        for status in board.gates
    )
    told = f"{owner.id}/completion" if asked_for and (is_checked or not isinstance(owner, Mission)) else ""
    if board.errors or any(status.id != told for status in board.unmet):
        return None
    return _record(context, owner, board, actor)


def choose_command(context: MissionContext, owner: Owner, command: str, actor: Actor) -> bool:
    """Puts the command on the record as a gate of this work. Gives False if it is one already."""
    if context.mission.notes.is_permanent:
        raise RefusedError(f"--verify adds a gate to a mission, and none is open; add the check to {PROJECT_FILE}")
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


def _evaluate(workspace: Workspace, name: str | None, actor: Actor) -> Evaluation:
    evaluation = evaluate_to_act(workspace, actor)
    owner = evaluation.owner(name)
    context = evaluation.context(owner)
    if context.mission.notes.is_permanent or evaluation.owner_status(owner).state in FINISHED:
        return evaluation
    if actor.is_human and not evaluation.inputs.changed_files:
        human_claims_edits(evaluation.inputs)
        return workspace.evaluate(evaluation.inputs)
    return evaluation


def _needs_a_start(context: MissionContext, owner: Owner) -> bool:
    """Without a start of the whole mission, each of its sub-missions would be blamed for the files of the others."""
    if not isinstance(owner, Mission) or context.work_state(owner.id).claim:
        return False
    return any(
        status.traits.guards_paths
        and status.gate.owner in context.subs
        and not context.start_of(status.gate.owner)
        and any(context.fences.containing(path) for path in status.changed or ())
        for status in context.statuses.values()
    )


def is_only_work(evaluation: Evaluation, mission_id: str) -> bool:
    """Whether no other mission has unfinished work in the change."""
    others = [status for status in evaluation.open_missions if status.id != mission_id]
    if mission_id == evaluation.project.id:
        return not others
    return not any(
        evaluation.context(status.mission).is_begun_here and status.state not in FINISHED for status in others
    )


def _accept(evaluation: Evaluation, mission: Mission, completion: Record) -> None:
    """Moves the base past the completed work, unless something else in the change is still to be judged."""
    if not is_only_work(evaluation, mission.id):
        return
    if any(status.traits.guards_definitions and status.changed for status in evaluation.board.unmet):
        return
    # A mission that an agent has drawn up for itself excuses nothing that one which a human agreed to refuses.
    offences = (status for status in evaluation.board.unmet if status.traits.guards_paths and status.changed)
    if not is_agreed(evaluation.context(mission)) and any(is_agreed(evaluation.context(one.gate)) for one in offences):
        return
    if mission.notes.is_permanent:
        work_accepted(evaluation.inputs)
        return
    context = evaluation.context(mission)
    parts = filter(None, (context.work_state(sub_id).completion for sub_id in context.subs))
    work_accepted(evaluation.inputs, [record.id for record in (*parts, completion)], mission.id)


def complete(
    workspace: Workspace,
    name: str | None = None,
    *,
    verify: str = "",
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Completion:
    """Completes a sub-mission, or a mission with its open sub-missions. With no mission open, it judges the change.

    `verify` adds a command gate.
    """
    actor, verify = actor or Actor.here(workspace.git), verify.strip()
    evaluation = _evaluate(workspace, name, actor)
    owner = evaluation.owner(name)
    context = evaluation.context(owner)
    if evaluation.mission_status(owner).state == CLOSED:
        if verify:
            raise RefusedError(f"{owner.id} is closed, so nothing more is run for it; start another change")
        outcomes, evaluation = run_targets(workspace, evaluation, [owner], actor, options)
        board = evaluation.narrowed(owner)
        return Completion(context.work_state(context.mission.id).completion if board.done else None, board, outcomes)
    _refuse_absent_work(workable_context(evaluation, owner), owner)
    if conflicts := context.tree.unmerged:
        raise RefusedError(f"git has unresolved conflicts in {join_first(conflicts)}; resolve them first")
    if _needs_a_start(context, owner):
        claim_work(evaluation, owner, actor, take_over=False)
        evaluation = workspace.evaluate()
    if verify and choose_command(evaluation.context(owner), owner, verify, actor):
        evaluation = workspace.evaluate()
        owner = evaluation.owner(owner.id)
    outcomes, evaluation = run_targets(workspace, evaluation, [owner], actor, options)
    owner = evaluation.owner(owner.id)

    for sub in owner.sub_missions if isinstance(owner, Mission) else ():
        if evaluation.owner_status(sub).state not in FINISHED:
            if not _complete_if_met(evaluation, sub, actor, asked_for=False):
                return Completion(None, evaluation.narrowed(owner), outcomes)
            evaluation = workspace.evaluate()
    if record := _complete_if_met(evaluation, owner, actor, asked_for=True):
        if isinstance(owner, Mission):
            _accept(evaluation, owner, record)
        evaluation = workspace.evaluate()
    return Completion(record, evaluation.narrowed(owner), outcomes)
