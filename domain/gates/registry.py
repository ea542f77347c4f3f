"""One module a kind of gate. Each has `judge(gate, scene)`, and is imported when first needed."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from gatedeck.domain.gates.accepted_risk import with_accepted_risk
from gatedeck.domain.ledger.reader import DamagedRecordError
from gatedeck.domain.model.board import ERROR, RUNNING, SKIPPED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import stem
from gatedeck.domain.work.context import MissionContext

# None means that the gate does not exist today, as with a plan that nobody has to approve.
Judge = Callable[[Gate, MissionContext], GateStatus | None]


@cache
def judge_of(kind: str) -> Judge:
    judge: Judge = import_module(f"{__package__}.{kind}").judge
    return judge


def status_of(gate: Gate, context: MissionContext) -> GateStatus | None:
    try:
        status = judge_of(gate.kind)(gate, context)
        if status is None or status.state in (ERROR, SKIPPED):
            return status
        if context.checkout.running and stem(gate.id) in context.checkout.running:
            return status._replace(state=RUNNING, reason="running now", waiting_on=None, next=None)
        return with_accepted_risk(status, context)
    except DamagedRecordError as damage:
        return GateStatus(gate, ERROR, f"its record {damage}", next="gatedeck validate")
