"""Accepted risks, which can stand in for any gate but the plan."""

from gatedeck.domain.gates.recorded import lacking_signatures
from gatedeck.domain.model.board import ACCEPTED_RISK, PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import RISK, WITHDRAWAL, Record, unsuperseded
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding


def dated_binding(gate: Gate) -> str:
    """Gives the binding of a risk that is accepted until a date. It covers any files, but only this definition."""
    return binding(gate.digest, "until")


def risk_bindings(status: GateStatus, context: MissionContext) -> list[str]:
    if status.gate.is_runnable:
        return context.decision_bindings(status.gate)
    return list(status.bindings)


def _covering_bindings(status: GateStatus, context: MissionContext) -> list[str]:
    return [*risk_bindings(status, context), dated_binding(status.gate)]


def _has_expired(risk: Record, context: MissionContext) -> bool:
    until = risk.data_of(RISK).get("until")
    if not until:
        return False
    return until < context.checkout.today


def accepted_risks(status: GateStatus, context: MissionContext) -> list[Record]:
    if not (context.ledger.has_kind(RISK) and context.ledger.entries(status.id, RISK)):
        return []
    bindings = _covering_bindings(status, context)
    decisions = context.valid_decisions(status.id, RISK, WITHDRAWAL, bound_to=bindings)
    records = unsuperseded([context.ledger.open(entry) for entry in decisions])
    return [record for record in records if record.kind == RISK and not _has_expired(record, context)]


def _with_unsigned_risk(status: GateStatus, context: MissionContext) -> GateStatus:
    if not (context.ledger.has_kind(RISK) and context.reviewers.keys and status.bindings):
        return status
    bindings = _covering_bindings(status, context)
    if context.ledger.entries(status.id, RISK, bound_to=bindings) and not context.valid_decisions(
        status.id, RISK, WITHDRAWAL, bound_to=bindings
    ):
        return status._replace(reason=f"{status.reason}; {lacking_signatures(context)}")
    return status


def with_accepted_risk(status: GateStatus, context: MissionContext) -> GateStatus:
    if status.state == PASSED:
        return status
    if not (risks := accepted_risks(status, context)):
        return _with_unsigned_risk(status, context)
    risk = risks[-1]
    until = ""
    if last_day := risk.data_of(RISK).get("until"):
        until = f" until {last_day}"
    reason = f"{risk.who} accepted it{until}: {one_line(risk.comment)} (it is {status.state})"
    return status._replace(state=ACCEPTED_RISK, reason=reason, waiting_on=None, step=None, record=risk)
