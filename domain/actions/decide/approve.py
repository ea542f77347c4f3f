"""Approves a plan, or passes a gate that a human judges."""

from gatedeck.domain.actions.decide.common import (
    as_human,
    decide_plan,
    decided_gate,
    prepare_decision,
    record_decision,
    record_verdict,
    wakes_agents,
)
from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.record_data import EvidenceData
from gatedeck.domain.model.records import APPROVAL, EVIDENCE, Record
from gatedeck.domain.model.traits import Approval
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


@wakes_agents
def approve(
    workspace: Workspace,
    name: str | None = None,
    *,
    reason: str = "",
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Approves a mission's plan, or passes a gate that a human judges."""
    evaluation = evaluate_to_act(workspace, actor)
    gate = decided_gate(evaluation, name)
    context = prepare_decision(evaluation, gate, seen)
    actor = as_human(context, actor or Actor.here(workspace.git), f"approve {shell_word(name or gate.owner)}")
    kind = kind_of(gate)
    if kind.traits.approval is Approval.PLAN:
        return decide_plan(workspace, context, gate, APPROVAL, reason.strip(), actor)
    if kind.traits.approval in (Approval.CONSENT, Approval.FINDINGS) or evaluation.status(gate).is_escalated:
        return record_decision(context, APPROVAL, evaluation.status(gate), actor, reason.strip())
    if kind.traits.approval is not Approval.VERDICT:
        raise RefusedError(f"{gate.id} is a {gate.kind} gate, which no approval can pass; a human can `accept-risk`")
    return record_verdict(
        context, EVIDENCE, evaluation.status(gate), actor, EvidenceData(passed=True, text=reason.strip() or "approved")
    )
