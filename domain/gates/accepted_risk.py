"""Accepted risks, which can stand in for any gate but the plan."""

from gatedeck.domain.gates.common import lacking_signatures
from gatedeck.domain.model.board import ACCEPTED_RISK, PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import RISK, WITHDRAWAL, Record, standing
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import Scene, binding


def dated_binding(gate: Gate) -> str:
    """A risk accepted until a date covers any content, but only this definition."""
    return binding(gate.digest, "until")


def risk_bindings(status: GateStatus, scene: Scene) -> list[str]:
    if status.gate.is_runnable:
        return scene.decision_bindings(status.gate)
    return list(status.bindings)


def _covering_bindings(status: GateStatus, scene: Scene) -> list[str]:
    return [*risk_bindings(status, scene), dated_binding(status.gate)]


def accepted_risks(status: GateStatus, scene: Scene) -> list[Record]:
    if not (scene.ledger.has_kind(RISK) and scene.ledger.entries(status.id, RISK)):
        return []
    bindings = _covering_bindings(status, scene)
    return [
        record
        for record in standing(
            list(map(scene.ledger.open, scene.counted(status.id, RISK, WITHDRAWAL, bound_to=bindings)))
        )
        if record.kind == RISK and (record.data.get("until") or "9") >= scene.facts.today
    ]


def _with_unsigned_risk(status: GateStatus, scene: Scene) -> GateStatus:
    if not (scene.ledger.has_kind(RISK) and scene.panel.keys and status.bindings):
        return status
    bindings = _covering_bindings(status, scene)
    if scene.ledger.entries(status.id, RISK, bound_to=bindings) and not scene.counted(
        status.id, RISK, WITHDRAWAL, bound_to=bindings
    ):
        return status._replace(reason=f"{status.reason}; {lacking_signatures(scene)}")
    return status


def with_accepted_risk(status: GateStatus, scene: Scene) -> GateStatus:
    if status.state == PASSED:
        return status
    if not (risks := accepted_risks(status, scene)):
        return _with_unsigned_risk(status, scene)
    risk = risks[-1]
    until = f" until {risk.data['until']}" if risk.data.get("until") else ""
    reason = f"{risk.who} accepted it{until}: {one_line(risk.data['reason'])} (it is {status.state})"
    return status._replace(state=ACCEPTED_RISK, reason=reason, waiting_on=None, next=None, record=risk)
