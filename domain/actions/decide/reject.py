"""Rejects a plan or a judgment, or withdraws an accepted risk."""

from gatedeck.domain.actions.decide.common import (
    as_human,
    decide_plan,
    decided_gate,
    prepare_decision,
    record_decision,
    record_verdict,
    required_text,
    wakes_agents,
    withdraw_risks,
)
from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.record_data import EvidenceData
from gatedeck.domain.model.records import EVIDENCE, REJECTION, Record
from gatedeck.domain.model.traits import Approval
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


@wakes_agents
def reject(
    workspace: Workspace, name: str | None = None, *, reason: str, actor: Actor | None = None, seen: str | None = None
) -> Record:
    """Rejects a mission's plan, fails a judgment, or withdraws an accepted risk."""
    reason = required_text(reason, "the reason")
    evaluation = evaluate_to_act(workspace, actor)
    gate = decided_gate(evaluation, name)
    context = prepare_decision(evaluation, gate, seen)
    actor = as_human(context, actor or Actor.here(workspace.git), f"reject {shell_word(name or gate.owner)}")
    if kind_of(gate).traits.approval is Approval.PLAN:
        return decide_plan(workspace, context, gate, REJECTION, reason, actor)
    status = evaluation.status(gate)
    if status.traits.approval is Approval.VERDICT:
        return record_verdict(context, EVIDENCE, status, actor, EvidenceData(passed=False, text=reason))
    if withdrawal := withdraw_risks(context, status, actor, reason):
        return withdrawal
    if status.traits.approval is Approval.FINDINGS:
        return record_decision(context, REJECTION, status, actor, reason)
    raise RefusedError(f"{gate.id} is a {gate.kind} gate with no accepted risk, so there is nothing to reject")
