"""Collects what a pull request's reviewer needs, as plain blocks. `render` turns them into text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates import metric, plan
from gatedeck.domain.gates.recorded import failed_tests, flakiness
from gatedeck.domain.ledger.reader import DamagedRecordError
from gatedeck.domain.model.board import ACCEPTED_RISK, CLOSED, Board, GateStatus, MissionStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.metrics import number
from gatedeck.domain.model.records import APPROVAL, BASELINE, COMPLETION, Record
from gatedeck.domain.text import one_line, pluralize
from gatedeck.domain.work.changed_texts import changed_texts
from gatedeck.domain.work.context import MissionContext

_MOST_FAILING_TESTS = 20


class Heading(NamedTuple):
    level: int
    text: str


class Paragraph(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Graph(NamedTuple):
    mission: MissionStatus


Block = Heading | Paragraph | Table | Graph


def _section(level: int, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Block]:
    if not rows:
        return []
    return [Heading(level, title), Table(header, rows)]


def _changes(context: MissionContext, owner_id: str) -> Changes:
    try:
        return context.changes.files(owner_id) or {}
    except DamagedRecordError:
        return {}


def _remarks(status: GateStatus) -> Iterator[Sequence[str]]:
    for remark in status.remarks:
        yield ("integrity", status.id, remark)
    if status.is_self_reported and not status.remarks:
        yield ("an agent's own word", status.id, status.reason)


def _remarks_at_completion(completion: Record) -> Iterator[Sequence[str]]:
    for gate in completion.data_of(COMPLETION)["gates"]:
        yield from (("integrity", gate["id"], remark) for remark in gate.get("remarks", ()))
        if gate.get("self_reported") and not gate.get("remarks"):
            yield ("an agent's own word", gate["id"], "at completion")


def _deleted_tests(project: MissionContext) -> Iterator[Sequence[str]]:
    from gatedeck.domain.code.lost_tests import lost_tests
    from gatedeck.domain.code.renames import find_renames

    changes = changed_texts(project.inputs)
    for test in lost_tests(changes, find_renames(changes)):
        yield ("deleted test", f"{test.path}:{test.line}", test.name)


def _amendments(context: MissionContext) -> Iterator[tuple[str, str]]:
    gate = context.mission.plan_gate
    assert gate is not None
    approvals = context.ledger.entries(gate.id, APPROVAL)
    if context.mission.notes.is_permanent:
        approvals = [entry for entry in approvals if not context.inputs.is_in_base(entry.id)]
    for approval in context.ledger.readable(approvals):
        yield from ((what, f"approved by {approval.who}") for what in approval.data_of(APPROVAL)["amended"])
    yield from ((f"{sub_id} added after work started", "not approved") for sub_id in context.late_sub_missions)
    status = context.statuses.get(gate.id)
    if status and status.changed:
        yield from ((change.summary(context.mission.id), "not approved") for change in plan.amendments(gate, context))


def _warnings(
    board: Board, contexts: Sequence[MissionContext], open_contexts: Sequence[MissionContext], project: MissionContext
) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = [("error", problem.place, problem.message) for problem in board.errors]
    rows += [("accepted risk", status.id, status.reason) for status in board.gates if status.state == ACCEPTED_RISK]
    rows += [("flaky", s.id, flakiness([s.record] if s.record else [])) for s in board.gates if s.flaky]
    rows += [("redefined", status.id, status.reason) for status in board.gates if status.was_redefined]
    rows += [row for status in board.gates for row in _remarks(status)]
    for context in contexts:
        if completion := context.work_state(context.mission.id).completion:
            shown = {row[1] for row in rows}
            rows += [("accepted risk", gate, why) for gate, why in completion.risks.items() if gate not in shown]
            if context not in open_contexts:
                rows += _remarks_at_completion(completion)
    for context in (project, *open_contexts):
        rows += [("amended", context.mission.id, f"{what}; {verdict}") for what, verdict in _amendments(context)]
    # Until the integrity gate has been run, only the code can tell.
    if not any(status.gate.notes.runs_after_checks and status.record for status in board.gates):
        rows += _deleted_tests(project)
    return rows


def _failing_test_rows(evaluation: Evaluation, board: Board) -> list[Sequence[str]]:
    return [
        (status.id, one_line(test.id, 200), one_line(test.message, 200))
        for status in board.unmet
        if "failed_tests" in status.run
        for test in failed_tests(status, evaluation.context(status.gate))[:_MOST_FAILING_TESTS]
    ]


def _gate_row(status: GateStatus) -> Sequence[str]:
    commit = who = ""
    if record := status.record:
        commit, who = record.commit[:8], record.who
        if record.snapshot and record.snapshot.dirty:
            commit += " + edits"
    exit_code = str(status.run.get("exit_code", ""))
    return status.id, status.state, status.gate.command, exit_code, commit, who, status.reason


_GATE_HEADER = ("Gate", "State", "Command", "Exit", "Commit", "Who", "Detail")


def _number_or_blank(value: float | None) -> str:
    return "" if value is None else number(value)


def _metric_row(status: GateStatus, context: MissionContext) -> Sequence[str]:
    gate = status.gate
    baselines = list(context.ledger.readable(context.ledger.entries(gate.id, BASELINE)))
    before = None
    if status.state != "error":
        before = metric.before_value(gate, context)
    before_text = _number_or_blank(before)
    if baselines and baselines[-1].data_of(BASELINE)["reset"]:
        before_text += " (reset)"
    limits = ", ".join(f"{key} {number(gate.spec[key])}" for key in ("min", "max", "target") if key in gate.spec)
    source = "self-reported, not measured" if status.self_reported else "measured"
    return gate.id, before_text, _number_or_blank(status.value), limits, source


def _verb(old: str, new: str) -> str:
    if old and new:
        return "modified"
    return "added" if new else "deleted"


def _file_rows(status: MissionStatus, context: MissionContext) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = []
    owner_ids = []
    for sub in status.sub_missions:
        work_state = context.work_state(sub.id)
        if work_state.first_start or work_state.completion:
            owner_ids.append(sub.id)
    # A board that is narrowed to some of the sub-missions leaves out the mission's own changes.
    if len(status.sub_missions) == len(context.subs):
        owner_ids.append(status.id)
    claimed: set[str] = set()
    for owner_id in owner_ids:
        for path, (old, new) in _changes(context, owner_id).items():
            if owner_id != status.id or path not in claimed:
                claimed.add(path)
                rows.append((owner_id, path, _verb(old, new)))
    return rows


def _mission_blocks(status: MissionStatus, context: MissionContext, board: Board) -> Iterator[Block]:
    yield Heading(2, f"{status.id}: {status.mission.title} ({status.state})")
    yield Paragraph(one_line(status.mission.goal, 1500))
    if status.state == CLOSED:
        completion = context.work_state(status.id).completion
        completed_gates = completion.data_of(COMPLETION)["gates"] if completion else ()
        rows = [[str(gate.get(key, "")) for key in ("id", "state", "command", "exit_code")] for gate in completed_gates]
        yield from _section(3, "Gates at completion", _GATE_HEADER[:4], rows)
        return
    if status.sub_missions:
        yield Graph(status)
    subs = []
    for sub in status.sub_missions:
        state = sub.state
        if sub.recheck:
            state += ", changed since"
        subs.append((sub.id, state, sub.sub.title, sub.reason))
    yield from _section(3, "Sub-missions", ("Sub-mission", "State", "Title", "Note"), subs)
    gates = [gate for gate in board.gates if gate.id in context.statuses]
    yield from _section(3, "Gates", _GATE_HEADER, [_gate_row(gate) for gate in gates])
    metrics = [_metric_row(gate, context) for gate in gates if gate.traits.has_value]
    yield from _section(3, "Metrics", ("Metric", "Before", "After", "Limits", "Source"), metrics)
    yield from _section(3, "Changed files", ("Work", "File", "Change"), _file_rows(status, context))


def build_report(evaluation: Evaluation, board: Board) -> list[Block]:
    """Builds the report's blocks. `board` is the evaluation's own, or a narrowed one."""
    contexts = [evaluation.context(status.mission) for status in board.missions]
    open_contexts = [
        context for status, context in zip(board.missions, contexts, strict=True) if status.state != CLOSED
    ]
    project = evaluation.context(evaluation.project)
    risks = sum(status.state == ACCEPTED_RISK for status in board.gates)
    if not board.done:
        verdict = "Not done"
    elif risks:
        verdict = f"Done, with {pluralize(risks, 'accepted risk')}"
    else:
        verdict = "Done"
    tree = evaluation.checkout.tree
    where = f"{tree.branch or 'detached HEAD'} at {tree.head[:12] or 'no commit'}"
    if tree.dirty:
        where += " with uncommitted changes"
    blocks: list[Block] = [
        Heading(1, f"gatedeck report: {verdict}"),
        Paragraph(f"{len(board.gates) - len(board.unmet)} of {pluralize(len(board.gates), 'gate')} met, on {where}."),
        *_section(
            2, "Look at these first", ("What", "Where", "Detail"), _warnings(board, contexts, open_contexts, project)
        ),
        *_section(2, "Failing tests", ("Gate", "Test", "Message"), _failing_test_rows(evaluation, board)),
    ]
    for status, context in zip(board.missions, contexts, strict=True):
        blocks += _mission_blocks(status, context, board)
    loose = [status for status in board.gates if not any(status.id in context.statuses for context in open_contexts)]
    title = "Gates of the project" if contexts else "Gates"
    blocks += _section(2, title, _GATE_HEADER, [_gate_row(status) for status in loose])
    if not open_contexts:
        rows = [(path, _verb(*pair)) for path, pair in _changes(project, project.mission.id).items()]
        blocks += _section(2, "Changed files", ("File", "Change"), rows)
    return blocks
