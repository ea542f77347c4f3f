"""A number within bounds: measured by a command, counted from git, added up, or only reported."""

from gatedeck.domain.gates import command
from gatedeck.domain.gates.common import judge_recorded
from gatedeck.domain.git.diff import line_counts
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, HUMAN, PASSED, PENDING, UNCONFIRMED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.metrics import Reading, assess
from gatedeck.domain.model.records import BASELINE, COMPLETION, EVIDENCE, unsuperseded
from gatedeck.domain.text import one_line, pluralize, shell_word
from gatedeck.domain.work.branch_changes import after_the_seal, before_the_start
from gatedeck.domain.work.context import MissionContext, binding


def before_value(gate: Gate, context: MissionContext) -> float | None:
    frozen = unsuperseded(context.ledger.records(gate.id, BASELINE))
    value: float | None = frozen[-1].data_of(BASELINE)["value"] if frozen else gate.notes.get("before")
    return None if "builtin" in gate.spec else value


def _starting_values(gate: Gate, context: MissionContext) -> list[float]:
    """Those that may tell which way a target lies. Anybody can take one, so where decisions are signed, the base's."""
    base_branch, taken = context.checkout.base_branch, context.ledger.records(gate.id, BASELINE)
    if base_branch and context.reviewers.keys:
        taken = [record for record in taken if record.file_name in base_branch.records]
    values = [gate.notes.get("before"), *(record.data_of(BASELINE)["value"] for record in taken)]
    return [value for value in values if value is not None]


def reading(gate: Gate, context: MissionContext, value: float) -> Reading:
    return assess(gate.spec, value, before_value(gate, context), _starting_values(gate, context))


def _settled(status: GateStatus, context: MissionContext, value: float, source: str = "") -> GateStatus:
    """The status that this value earns."""
    ok, text = reading(status.gate, context, value)
    status = status._replace(
        value=value, reason="; ".join(filter(None, (text, source, "flaky" if status.flaky else "")))
    )
    if ok is None:
        remedy = f'gatedeck accept-risk {shell_word(status.id)} --reason "..."'
        return status._replace(state=PENDING, waiting_on=HUMAN, next=remedy)
    if ok:
        return status._replace(state=PASSED, waiting_on=None, next=None)
    return status._replace(state=FAILED, waiting_on=AGENT, next=f"gatedeck why {shell_word(status.id)}")


def _from_record(status: GateStatus, context: MissionContext, source: str = "") -> GateStatus:
    value = status.record.result.get("value") if status.record else None
    source = "redefined after it failed" if status.was_redefined else source
    if status.state == PASSED and value is not None:
        return _settled(status, context, value, source)
    return status._replace(value=value if status.state == FAILED else None)


def _reported(gate: Gate, context: MissionContext) -> GateStatus:
    answer = f"gatedeck evidence {shell_word(gate.id)}"
    status = judge_recorded(
        gate,
        context,
        kinds=(EVIDENCE,),
        bindings=(context.content_binding(gate),),
        waiting_on=AGENT,
        remedy=f"{answer} --value NUMBER",
        describe=lambda record: f"{record.result['reading']}; self-reported by {record.who}",
    )._replace(self_reported=True, reportable=True)
    if status.record:
        return _from_record(status, context, f"self-reported by {one_line(status.record.who)}, not measured")
    if status.state != ERROR and gate.external and gate.external.value is not None:
        ok, text = reading(gate, context, gate.external.value)
        state = FAILED if ok is False or not gate.external.passed else UNCONFIRMED
        status = status._replace(
            state=state, reason=f"{text}; self-reported to {gate.external.tool}", value=gate.external.value
        )
        if "builtin" in gate.spec:
            how = (
                f"{answer} --adopt"
                if state == UNCONFIRMED
                else f'gatedeck accept-risk {shell_word(gate.id)} --reason "..."'
            )
            return status._replace(waiting_on=HUMAN, next=how)
    elif status.state == PENDING:
        return status._replace(reason="nothing measures it, and no value is reported")
    return status


def _counted(gate: Gate, context: MissionContext) -> GateStatus:
    work_state = context.work_state(gate.owner)
    if gate.external and not work_state.first_start and context.owner(gate.owner).external:
        # The other tool kept no starting point to count from.
        return _reported(gate, context)
    if gate.owner in context.blocked and not work_state.first_start:
        return GateStatus(gate, PENDING, "its sub-mission is blocked", AGENT, "gatedeck next")
    sealed = work_state.completion.data_of(COMPLETION)["counts"].get(gate.id) if work_state.completion else None
    changes = context.source_changes(gate.owner)
    if missed := before_the_start(context, gate.owner, with_dirt=True) | after_the_seal(context, gate.owner):
        sealed, changes = None, None if changes is None else changes | missed
    if changes and (gate.paths or gate.exclude_paths):
        changes = {path: pair for path, pair in changes.items() if path in context.scope(gate)}
    value: float | None
    if sealed is not None and gate.owner in context.subs:
        value, source = sealed, "sealed at completion"
    else:
        since = "the base" if missed else context.work(gate.owner).since
        value, source = None if changes is None else len(changes), f"counted since {since}"
        if changes is not None and gate.spec["builtin"] != "files_changed":
            lines = line_counts(context.checkout, changes)
            added, removed = lines or (0, 0)
            counts = {"lines_added": added, "lines_removed": removed, "lines_changed": added + removed}
            value = counts[gate.spec["builtin"]] if lines else None
            since = "this clone lacks the content that the work started from"
        if value is None:
            return GateStatus(gate, ERROR, f"cannot count: {since}", next=f"gatedeck why {shell_word(gate.id)}")
    bound = binding(gate.digest, {path: new for path, (_, new) in (changes or {}).items()})
    return _settled(GateStatus(gate, PENDING, "", bindings=(bound,)), context, value, source)


def _aggregated(gate: Gate, context: MissionContext) -> GateStatus:
    parts = [context.statuses[gate_id] for gate_id in gate.spec["of"]]
    values = [part.value for part in parts if part.value is not None]
    reported = any(part.self_reported for part in parts)
    status = GateStatus(gate, PENDING, "", bindings=(binding(gate.digest, values),), self_reported=reported)
    if lacking := [part for part in parts if part.value is None]:
        reason = f"waits for {pluralize(len(lacking), 'value')}, first {lacking[0].id}"
        return status._replace(reason=reason, waiting_on=lacking[0].waiting_on, next=lacking[0].next)
    how, value = ("sum", sum(values)) if gate.spec["combine"] == "sum" else ("lowest", min(values))
    # Unless the name says that the values add up, they settle it only if their sum and their lowest agree.
    if reading(gate, context, value).ok != reading(gate, context, sum(values)).ok:
        status = _reported(gate, context)
        disagree = f"the lowest value, {value:g}, and the sum, {sum(values):g}, disagree; report the overall one"
        return status._replace(reason=disagree) if status.state == PENDING else status
    source = f"{how} of {pluralize(len(values), 'value')}" + (", self-reported" if reported else "")
    status = _settled(status, context, value, source)
    if status.state == PASSED and (unsure := next((part for part in parts if part.state == UNCONFIRMED), None)):
        return status._replace(state=UNCONFIRMED, waiting_on=unsure.waiting_on, next=unsure.next)
    return status


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    if "run" in gate.spec:
        return _from_record(command.judge(gate, context), context)
    if "builtin" in gate.spec:
        return _counted(gate, context)
    return _aggregated(gate, context) if "of" in gate.spec else _reported(gate, context)
