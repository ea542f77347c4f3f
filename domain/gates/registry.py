"""One module a kind of gate. Each has `judge(gate, scene)`, and is imported when first needed."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from gatedeck.domain.gates.accepted_risk import with_accepted_risk
from gatedeck.domain.ledger.reader import DamagedRecordError
from gatedeck.domain.model.board import ERROR, RUNNING, SKIPPED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import stem
from gatedeck.domain.work.context import Scene

# None means that the gate does not exist today, as with a plan that nobody has to approve.
Judge = Callable[[Gate, Scene], GateStatus | None]


@cache
def judge_of(kind: str) -> Judge:
    judge: Judge = import_module(f"{__package__}.{kind}").judge
    return judge


def status_of(gate: Gate, scene: Scene) -> GateStatus | None:
    try:
        status = judge_of(gate.kind)(gate, scene)
        if status is None or status.state in (ERROR, SKIPPED):
            return status
        if scene.facts.running and stem(gate.id) in scene.facts.running:
            return status._replace(state=RUNNING, reason="running now", waiting_on=None, next=None)
        return with_accepted_risk(status, scene)
    except DamagedRecordError as damage:
        return GateStatus(gate, ERROR, f"its record {damage}", next="gatedeck validate")
