"""Judges a gate by its records, as passed, failed, stale or pending. Several kinds of gate share this."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gatedeck.domain.git.absence import describe_absent
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.board import ERROR, FAILED, HUMAN, PASSED, PENDING, STALE, UNCONFIRMED, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import CheckedResult, ExternalResult, Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import REVIEW, RUN, Record, Snapshot, unsuperseded
from gatedeck.domain.sources.registry import format_named
from gatedeck.domain.text import join_first, one_line, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.decided_edits import edited_since

if TYPE_CHECKING:
    from gatedeck.domain.testing.results import TestResult

LOCAL_ONLY = "; only this checkout has the record, and `gatedeck run` shares it"
_NOT_YET: dict[str, str] = {RUN: "not run yet", REVIEW: "not reviewed yet"}


def empty_scope(gate: Gate, context: MissionContext) -> GateStatus | None:
    if context.tree.fingerprint(context.scope(gate)).files:
        return None
    patterns = join_first([glob.text for glob in gate.paths]) or "the workspace"
    return GateStatus(gate, ERROR, f"it covers no file: nothing matches {patterns}", step=NextStep("why", gate.id))


def absent_files(gate: Gate, context: MissionContext) -> GateStatus | None:
    """Gives an error if this checkout lacks files of the gate's scope. A run here would vouch for them unseen."""
    absent = context.absent(gate)
    if not absent:
        return None
    reason = f"{describe_absent(absent)}, or narrow the gate's `paths` or `exclude_paths`"
    return GateStatus(gate, ERROR, reason, step=NextStep("why", gate.id))


def lacking_signatures(context: MissionContext) -> str:
    return f"a decision is recorded, but not signed by {pluralize(context.reviewers.quorum, 'listed reviewer')}"


def flakiness(runs: Sequence[Record]) -> str:
    """Says what is flaky: the tests if these runs name them, or else the gate."""
    tests = dict.fromkeys(test for run in runs for test in run.data_of(RUN).get("flaky_tests", ()))
    return f"{join_first(tests) or 'it'} both passed and failed on this content"


def failed_tests(status: GateStatus, context: MissionContext) -> Sequence["TestResult"]:
    """Gives the tests that explain a gate's failure. After a run in another checkout, they have no messages."""
    if status.state != FAILED or not status.record or "failed_tests" not in status.run or "timed_out" in status.run:
        return []
    from gatedeck.domain.testing import results, store

    stored = store.stored_results(context.checkout.storage, status.id, status.record.binding)
    recorded = [results.TestResult(test_id, "", "", results.FAILED) for test_id in status.run["failed_tests"]]
    return results.with_outcome(stored or (), results.FAILED) or recorded


def judge_recorded(
    gate: Gate,
    context: MissionContext,
    *,
    kinds: Sequence[str],
    bindings: Sequence[str],
    waiting_on: str,
    step: NextStep,
    describe: Callable[[Record], str],
    reads_external_results: bool = True,
    trusts_external_pass: bool = False,
) -> GateStatus:
    if error := empty_scope(gate, context):
        return error
    unmet = GateStatus(gate, PENDING, _NOT_YET.get(kinds[0], "not answered yet"), waiting_on, step, (), bindings)
    entries = context.ledger.entries(gate.id, *kinds, bound_to=None if context.shared else bindings)
    entries = entries or context.ledger.last(gate.id, *kinds)
    if HUMAN in (gate.spec.get("judge"), gate.spec.get("by")) and entries:
        signed = context.valid_decisions(gate.id, *kinds)
        if any(entry.binding in bindings and entry not in signed for entry in entries):
            unmet = unmet._replace(reason=lacking_signatures(context))
        entries = signed
    if context.shared:
        # Use only the records that a clone would have, plus this checkout's failures.
        entries = [entry for entry in entries if entry.folder != JOURNAL or context.ledger.open(entry).failed]
    current = [entry for entry in entries if entry.binding in bindings]
    # A result from a whole checkout counts here too, except for `verify`, which trusts no recorded run.
    needs_run = gate.is_runnable and (not current or context.checkout.base_branch)
    if needs_run and (error := absent_files(gate, context)):
        return error
    if not current:
        checked = None
        if reads_external_results:
            checked = checked_result(gate, context)
        if checked and (checked.is_current or not entries):
            return _with_checked_pass(unmet, checked, trusts_external_pass)
        status = unmet
        if entries:
            status = _stale(unmet, context.ledger.open(entries[-1]), context)
        elif gate.external and reads_external_results:
            status = _with_external_result(unmet, gate.external)
        if unstaged := [path for path in context.tree.unstaged if path in context.scope(gate)]:
            advice = f"stage or set aside {join_first(unstaged)} first, since a result is for the working files"
            return status._replace(reason=f"{status.reason}; {advice}")
        return status
    records = [context.ledger.open(entry) for entry in current]
    heads = unsuperseded(records)
    flaky = bool(gate.command) and (
        any(record.data_of(RUN).get("flaky") for record in heads) or len({record.failed for record in records}) > 1
    )
    note = ""
    if flaky:
        note = f"; flaky: {flakiness(heads)}"
    if failure := next((record for record in heads if record.failed), None):
        return unmet._replace(state=FAILED, reason=describe(failure) + note, record=failure, flaky=flaky)
    # The evidence that answers an extension's task sorts after the run that set the task, and so decides.
    heads.sort(key=lambda record: record.task is None)
    is_local = any(entry.id == heads[-1].id and entry.folder == JOURNAL for entry in current)
    if is_local and not gate.notes.is_project_check:
        note += LOCAL_ONLY
    return GateStatus(gate, PASSED, describe(heads[-1]) + note, None, None, (), bindings, heads[-1], flaky)


def checked_result(gate: Gate, context: MissionContext) -> CheckedResult | None:
    """Asks the gate's format whether the result that its tool recorded is for the current files."""
    if not gate.notes.result_format:
        return None
    return format_named(gate.notes.result_format).check_result(gate, context.checkout, context.scope(gate))


def _with_checked_pass(unmet: GateStatus, checked: CheckedResult, is_trusted: bool) -> GateStatus:
    """Applies a pass that another tool recorded.

    It can settle a judgment. It cannot replace a run, because that tool may accept a pasted log as one.
    """
    if not checked.is_current:
        return unmet._replace(
            state=STALE, reason=f"{checked.tool} recorded a pass for other content", changed=checked.changed
        )
    reason = f"{checked.tool} recorded a pass for these files"
    if is_trusted:
        return unmet._replace(state=PASSED, reason=reason, waiting_on=None, step=None)
    return unmet._replace(state=UNCONFIRMED, reason=f"{reason}, which a pasted log can earn")


def _with_external_result(unmet: GateStatus, external: ExternalResult) -> GateStatus:
    if external.passed:
        state, reason = UNCONFIRMED, f"{external.tool} recorded a pass"
    else:
        state, reason = FAILED, f"{external.tool} recorded a failure"
    if external.detail:
        reason += f": {one_line(external.detail)}"
    return unmet._replace(state=state, reason=reason)


def changes_since_snapshot(then: Snapshot | None, gate: Gate, context: MissionContext) -> Changes | None:
    """Gives the files in the gate's scope that differ from a snapshot of it."""
    if then is None:
        return None
    changes = context.tree.changes_since(then)
    scope = context.scope(gate)
    if not changes:
        return changes
    # A snapshot leaves out the untracked files that are not the work's.
    unnamed = context.inputs.excused_untracked
    return {path: pair for path, pair in changes.items() if path in scope and not (path in unnamed and not pair[0])}


def changes_since_result(record: Record, gate: Gate, context: MissionContext) -> Changes | None:
    """Gives what has changed since a result. For a verdict on the work's edits, it leaves out what others changed."""
    work = context.changes.files(gate.owner) if record.patches else None
    if work is None:
        return changes_since_snapshot(record.snapshot, gate, context)
    work = {path: pair for path, pair in work.items() if path in context.scope(gate)}
    then, paths = record.changes, edited_since(record, work, context)
    return {path: (then[path][1] if path in then else work[path][0], context.tree.entry(path)) for path in paths}


def _stale(unmet: GateStatus, last: Record, context: MissionContext) -> GateStatus:
    if last.task is not None:
        since = "since its task was set"
    elif last.failed:
        since = "since it failed"
    else:
        since = "since it passed"
    changes = changes_since_result(last, unmet.gate, context)
    if last.result.get("definition") != unmet.gate.digest[:16]:
        reason = f"its definition changed {since}"
    elif changes:
        reason = f"{pluralize(len(changes), 'file')} changed {since}"
    else:
        changes = None
        reason = f"the files that it covers changed {since}"
    changed = None if changes is None else list(changes)
    return unmet._replace(state=STALE, reason=reason, changed=changed, record=last)
