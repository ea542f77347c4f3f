"""Lets work go on despite an unmet gate."""

from datetime import date

from gatedeck.domain.actions.decide.common import as_human, prepare_decision, required_text, wakes_agents
from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.gates.accepted_risk import dated_binding, risk_bindings
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.record_data import RiskData
from gatedeck.domain.model.records import RISK, Record
from gatedeck.domain.recorder import append, record_plan_snapshot
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


@wakes_agents
def accept_risk(
    workspace: Workspace,
    name: str,
    *,
    reason: str,
    until: date | None = None,
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Accepts the risk of an unmet gate: for the current files, or for any files through the day `until`."""
    reason = required_text(reason, "the reason")
    evaluation = evaluate_to_act(workspace, actor)
    gate = evaluation.gate(name)
    context = prepare_decision(evaluation, gate, seen)
    status = evaluation.status(gate)
    actor = as_human(context, actor or Actor.here(workspace.git), f"accept-risk {shell_word(gate.id)}")
    if not status.can_be_risked:
        message = f"{gate.id} has no risk to accept: {status.reason}"
        if status.next:
            message += f"; next: {status.next}"
        raise RefusedError(message)
    if until and until.isoformat() < context.checkout.today:
        raise GatedeckError(f"{until} is in the past")
    record_plan_snapshot(context, actor)
    data: RiskData = {
        "reason": reason,
        "until": until.isoformat() if until else None,
        "state": status.state,
        "over": status.reason,
        "changed": status.changed,
    }
    bound = dated_binding(gate) if until else risk_bindings(status, context)[0]
    return append(context, RISK, gate.id, actor, data, bound_to=bound)
