"""The sections of an explanation that several kinds of gate share."""

from collections.abc import Iterator

from gatedeck.domain.gates.recorded import changes_since_result, failed_tests
from gatedeck.domain.git.diff import patch
from gatedeck.domain.model.board import FAILED, RUNNING, STALE, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate, canonical_text
from gatedeck.domain.model.records import RUN, Record
from gatedeck.domain.model.views import DIFF, LOG, Section
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.text import first_lines, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.scope_rules import hidden_counts, scope_in_words

MOST_FILES = 12


def comment_section(record: Record) -> Section:
    """Shows what a record's author wrote, and the files that they attached."""
    lines = [record.comment, *(f"asset: {asset['name']} ({asset['path']})" for asset in record.assets)]
    return Section(f"{record.who}, {record.age} ago", "\n".join(lines))


def _output(status: GateStatus, context: MissionContext, log_lines: int) -> Section:
    latest = [entry.id for entry in context.ledger.last(status.id, RUN)]
    is_current = status.record is not None and latest == [status.record.id] and status.state != STALE
    title = "Output of its last run here"
    if status.state == RUNNING or is_current:
        title = "Output"
    if status.state not in (FAILED, RUNNING):
        log_lines //= 20
    return Section(title, tail(context.checkout.storage.path(log_path(status.id)), log_lines), LOG)


def result(
    status: GateStatus, context: MissionContext, log_lines: int, work: Changes | None = None
) -> Iterator[Section]:
    """Shows the gate's last result, and what has changed since. `work` is shown where no result is stale."""
    gate, record = status.gate, status.record
    if gate.spec.get("ask"):
        yield Section("Question", gate.spec["ask"])
    if status.state == STALE and record:
        changes = changes_since_result(record, gate, context)
        yield Section("Changed since", patch(context.checkout, changes or {}), DIFF)
    elif work:
        yield Section("Changed by this work", patch(context.checkout, work), DIFF)
    if record and record.comment:
        yield comment_section(record)
    if failed := failed_tests(status, context):
        from gatedeck.domain.testing.failures import describe_failures

        yield Section("Failing tests", describe_failures(failed), LOG)
        if any(test.message for test in failed):
            yield Section("Whole output", log_path(status.id))
    elif gate.is_runnable:
        yield _output(status, context, log_lines)


def other_uncommitted_edits(gate: Gate, context: MissionContext, work: Changes) -> Iterator[Section]:
    """Shows edits that are not the work's, such as those from before its start. Undoing one makes a decision stale."""
    edits = {
        path: change
        for path, change in context.tree.dirty.items()
        if path not in work and path in context.scope(gate) and path not in context.checkout.metadata
    }
    if edits:
        yield Section("Other uncommitted edits", patch(context.checkout, edits), DIFF)


def definition(gate: Gate) -> Iterator[Section]:
    yield Section(
        f"Definition ({gate.file}:{gate.line or 1})", canonical_text(gate._replace(paths=(), exclude_paths=()))
    )
    if gate.external:
        yield Section(f"Recorded by {gate.external.tool}", f"{gate.external.file}\n{gate.external.detail}".strip())


def scope(gate: Gate, context: MissionContext) -> Iterator[Section]:
    files = context.tree.files(context.scope(gate))
    title = f"Covers {pluralize(len(files), 'file')}: {scope_in_words(gate, context)}"
    yield Section(title, first_lines(files, MOST_FILES) or "no file matches")
    hidden = hidden_counts(gate, context)
    yield Section("Left out", "\n".join(f"{pluralize(count, 'file')} by {rule}" for rule, count in hidden.items()))


def without_scope(gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
    """Explains a gate that is bound to no set of files."""
    yield from result(context.statuses[gate.id], context, log_lines)
    yield from definition(gate)
