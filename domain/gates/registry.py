"""Lists the kinds of gate, and gives each gate its status."""

from functools import cache
from importlib import import_module

from gatedeck.domain.gates.accepted_risk import with_accepted_risk
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.ledger.reader import DamagedRecordError
from gatedeck.domain.model.board import ERROR, RUNNING, SKIPPED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import stem
from gatedeck.domain.work.context import MissionContext

# Each kind's name, with the module whose `KIND` it is. A module is imported when a workspace first has such a gate.
KINDS = {
    "change": "gatedeck.domain.gates.change",
    "command": "gatedeck.domain.gates.command",
    "completion": "gatedeck.domain.gates.completion",
    "extension": "gatedeck.domain.gates.extension",
    "file": "gatedeck.domain.gates.file",
    "integrity": "gatedeck.domain.gates.integrity",
    "judgment": "gatedeck.domain.gates.judgment",
    "metric": "gatedeck.domain.gates.metric",
    "plan": "gatedeck.domain.gates.plan",
    "plugin": "gatedeck.domain.gates.plugin",
    "review": "gatedeck.domain.gates.review",
    "scope": "gatedeck.domain.gates.scope",
    "specs": "gatedeck.domain.gates.specs",
    "tasks": "gatedeck.domain.gates.tasks",
}


@cache
def _kind_named(name: str) -> GateKind:
    kind: GateKind = import_module(KINDS[name]).KIND
    return kind


def kind_of(gate: Gate) -> GateKind:
    return _kind_named(gate.kind)


def _with_traits(status: GateStatus) -> GateStatus:
    kind = kind_of(status.gate)
    extra_json = kind.extra_json(status.gate)
    # Most gates are commands, whose traits are the default ones.
    if kind.traits is status.traits and not extra_json:
        return status
    return status._replace(traits=kind.traits, extra_json=extra_json)


def own_status(gate: Gate, context: MissionContext) -> GateStatus:
    """Judges a gate by its results alone, whether or not it is running or its risk is accepted."""
    try:
        status = kind_of(gate).judge(gate, context)
    except DamagedRecordError as damage:
        status = GateStatus(gate, ERROR, str(damage.problem))
    assert status is not None
    return _with_traits(status)


def _current_status(gate: Gate, context: MissionContext) -> GateStatus | None:
    if context.inputs.pending_merge and gate.is_runnable:
        return context.inputs.pending_merge.status_of(gate)
    status = kind_of(gate).judge(gate, context)
    if status is None or status.state in (ERROR, SKIPPED):
        return status
    if context.checkout.running and stem(gate.id) in context.checkout.running:
        return status._replace(state=RUNNING, reason="running now", waiting_on=None, step=None)
    return with_accepted_risk(status, context)


def status_of(gate: Gate, context: MissionContext) -> GateStatus | None:
    """Judges a gate for the board. None means that it does not apply now."""
    try:
        status = _current_status(gate, context)
    except DamagedRecordError as damage:
        status = GateStatus(gate, ERROR, f"its record {damage}", step=NextStep("validate"))
    return _with_traits(status) if status else None
