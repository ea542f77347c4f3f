"""A gate on a number that must be within bounds.

It is measured by a command, counted from git, added up, or reported.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.gates import command
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import judge_recorded
from gatedeck.domain.git.diff import line_counts
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, HUMAN, PASSED, PENDING, UNCONFIRMED, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.metrics import Reading, assess
from gatedeck.domain.model.next_step import SOME_TEXT, NextStep
from gatedeck.domain.model.records import BASELINE, COMPLETION, EVIDENCE, unsuperseded
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.text import one_line, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import EvidenceData, RunData


def before_value(gate: Gate, context: MissionContext) -> float | None:
    frozen = unsuperseded(context.ledger.records(gate.id, BASELINE))
    if "builtin" in gate.spec:
        return None
    if frozen:
        return frozen[-1].data_of(BASELINE)["value"]
    return gate.notes.initial_value


def _starting_values(gate: Gate, context: MissionContext) -> list[float]:
    """Gives the baselines, which may show whether higher or lower is better.

    Anybody can take a baseline. So where decisions are signed, `verify` counts only those that the base has.
    """
    taken = context.ledger.records(gate.id, BASELINE)
    if context.checkout.base_branch and context.reviewers.keys:
        taken = [record for record in taken if context.inputs.is_in_base(record.id)]
    values = [gate.notes.initial_value, *(record.data_of(BASELINE)["value"] for record in taken)]
    return [value for value in values if value is not None]


def reading(gate: Gate, context: MissionContext, value: float) -> Reading:
    return assess(gate.spec, value, before_value(gate, context), _starting_values(gate, context))


def _settled(status: GateStatus, context: MissionContext, value: float, source: str = "") -> GateStatus:
    """Gives the status that this value earns."""
    ok, text = reading(status.gate, context, value)
    notes = [text, source]
    if status.flaky:
        notes.append("flaky")
    status = status._replace(value=value, reason="; ".join(filter(None, notes)))
    if ok is None:
        step = NextStep("accept-risk", status.id, ("--reason", SOME_TEXT))
        return status._replace(state=PENDING, waiting_on=HUMAN, step=step)
    if ok:
        return status._replace(state=PASSED, waiting_on=None, step=None)
    return status._replace(state=FAILED, waiting_on=AGENT, step=NextStep("why", status.id))


def _from_record(status: GateStatus, context: MissionContext, source: str = "") -> GateStatus:
    value = status.record.result.get("value") if status.record else None
    if status.was_redefined:
        source = "redefined after it failed"
    if status.state == PASSED and value is not None:
        return _settled(status, context, value, source)
    if status.state == FAILED:
        return status._replace(value=value)
    return status._replace(value=None)


def _reported(gate: Gate, context: MissionContext) -> GateStatus:
    status = judge_recorded(
        gate,
        context,
        kinds=(EVIDENCE,),
        bindings=(context.content_binding(gate),),
        waiting_on=AGENT,
        step=NextStep("evidence", gate.id, ("--value", "NUMBER")),
        describe=lambda record: f"{record.result['reading']}; self-reported by {record.who}",
    )._replace(self_reported=True, reportable=True)
    if status.record:
        return _from_record(status, context, f"self-reported by {one_line(status.record.who)}, not measured")
    if status.state != ERROR and gate.external and gate.external.value is not None:
        ok, text = reading(gate, context, gate.external.value)
        state = UNCONFIRMED
        if ok is False or not gate.external.passed:
            state = FAILED
        status = status._replace(
            state=state, reason=f"{text}; self-reported to {gate.external.tool}", value=gate.external.value
        )
        if "builtin" in gate.spec:
            if state == UNCONFIRMED:
                step = NextStep("evidence", gate.id, ("--adopt",))
            else:
                step = NextStep("accept-risk", gate.id, ("--reason", SOME_TEXT))
            return status._replace(waiting_on=HUMAN, step=step)
    elif status.state == PENDING:
        return status._replace(reason="nothing measures it, and no value is reported")
    return status


def _count(what: str, changes: Changes, context: MissionContext) -> int | None:
    """Counts the changed files or lines. It gives None if this clone lacks some of the content."""
    if what == "files_changed":
        return len(changes)
    lines = line_counts(context.checkout, changes)
    if lines is None:
        return None
    added, removed = lines
    return {"lines_added": added, "lines_removed": removed, "lines_changed": added + removed}[what]


def _counted(gate: Gate, context: MissionContext) -> GateStatus:
    state = context.work_state(gate.owner)
    why = NextStep("why", gate.id)
    if gate.external and not state.first_start and context.owner(gate.owner).external:
        # The other tool kept no starting point to count from.
        return _reported(gate, context)
    if gate.owner in context.blocked and not state.first_start:
        return GateStatus(gate, PENDING, "its sub-mission is blocked", AGENT, NextStep("next"))
    changes = context.changes.files(gate.owner)
    if changes is None:
        return GateStatus(gate, ERROR, f"cannot count: {context.inputs.base.name}", step=why)
    if gate.paths or gate.exclude_paths:
        changes = {path: pair for path, pair in changes.items() if path in context.scope(gate)}
    value = None
    source = "fixed at completion"
    if state.completion and gate.owner in context.subs and not context.changes.after_completion(gate.owner):
        value = state.completion.data_of(COMPLETION)["counts"].get(gate.id)
    if value is None:
        value = _count(gate.spec["builtin"], changes, context)
        source = f"counted since {context.inputs.base.name}"
    if value is None:
        return GateStatus(
            gate, ERROR, "cannot count: this clone lacks the content that the work started from", step=why
        )
    bound = binding(gate.digest, {path: new for path, (_, new) in changes.items()})
    return _settled(GateStatus(gate, PENDING, "", bindings=(bound,)), context, value, source)


def _aggregated(gate: Gate, context: MissionContext) -> GateStatus:
    parts = [context.statuses[gate_id] for gate_id in gate.spec["of"]]
    values = [part.value for part in parts if part.value is not None]
    reported = any(part.self_reported for part in parts)
    status = GateStatus(gate, PENDING, "", bindings=(binding(gate.digest, values),), self_reported=reported)
    if lacking := [part for part in parts if part.value is None]:
        reason = f"waits for {pluralize(len(lacking), 'value')}, first {lacking[0].id}"
        return status._replace(reason=reason, waiting_on=lacking[0].waiting_on, step=lacking[0].step)
    if gate.spec["combine"] == "sum":
        how, value = "sum", sum(values)
    else:
        how, value = "lowest", min(values)
    # Unless the name says that the values add up, their sum and their lowest must give the same verdict.
    if reading(gate, context, value).ok != reading(gate, context, sum(values)).ok:
        status = _reported(gate, context)
        disagree = f"the lowest value, {value:g}, and the sum, {sum(values):g}, disagree; report the overall one"
        if status.state == PENDING:
            return status._replace(reason=disagree)
        return status
    source = f"{how} of {pluralize(len(values), 'value')}"
    if reported:
        source += ", self-reported"
    status = _settled(status, context, value, source)
    unsure = next((part for part in parts if part.state == UNCONFIRMED), None)
    if status.state == PASSED and unsure:
        return status._replace(state=UNCONFIRMED, waiting_on=unsure.waiting_on, step=unsure.step)
    return status


class MetricKind(GateKind):
    name = "metric"
    traits = Traits(has_value=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        if gate.command:
            return _from_record(command.KIND.judge(gate, context), context)
        if "builtin" in gate.spec:
            return _counted(gate, context)
        if "of" in gate.spec:
            return _aggregated(gate, context)
        return _reported(gate, context)

    def is_counted(self, gate: Gate) -> bool:
        return "builtin" in gate.spec

    def read_run(self, gate: Gate, context: MissionContext, value: float | None) -> RunData:
        if value is None:
            return {"passed": False, "reading": "its last line ends in no plain number"}
        ok, text = reading(gate, context, value)
        return {"passed": ok is not False, "value": value, "reading": text}

    def check_evidence(
        self, status: GateStatus, context: MissionContext, data: EvidenceData, assets: Sequence[str]
    ) -> EvidenceData:
        if "value" not in data or not isfinite(data["value"]):
            raise GatedeckError(f"{status.id} is a metric; report its number with --value")
        ok, text = reading(status.gate, context, data["value"])
        return {**data, "passed": ok is not False and data["passed"], "reading": text}


KIND = MetricKind()
