"""Explains the state of a gate or a piece of work, for `why`, the prompts and the detail pane."""

from collections.abc import Iterator

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.plan_text import read_document
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.git.diff import patch
from gatedeck.domain.history.events import event_of, what_happened
from gatedeck.domain.ledger.reader import DamagedRecordError
from gatedeck.domain.model.definitions import Gate, Mission, Owner
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.views import DIFF, MARKDOWN, Section
from gatedeck.domain.reports.checkpoints import checkpoints
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.scope_rules import fence_in_words

_MOST_RESULTS = 10
_LOG_LINES = 200


def past_results(gate: Gate, context: MissionContext) -> list[Record]:
    """Gives the gate's last few records, newest first."""
    return list(context.ledger.readable(context.ledger.entries(gate.id)[::-1][:_MOST_RESULTS]))


def _gate_sections(evaluation: Evaluation, gate: Gate, log_lines: int) -> Iterator[Section]:
    context = evaluation.context(gate)
    yield from kind_of(gate).explain(gate, context, log_lines)
    lines = (f"{event_of(record).local_time} {what_happened(record)}" for record in past_results(gate, context))
    yield Section("Past results", "\n".join(lines))


def explain_gate(evaluation: Evaluation, gate: Gate, log_lines: int = _LOG_LINES) -> list[Section]:
    try:
        return [section for section in _gate_sections(evaluation, gate, log_lines) if section.body]
    except DamagedRecordError as damage:
        return [Section("Damaged record", str(damage.problem))]


def explain_owner(evaluation: Evaluation, owner: Owner) -> list[Section]:
    context = evaluation.context(owner)
    board = evaluation.narrowed(owner)
    claim = evaluation.owner_status(owner).claim
    purpose = Section("Goal", owner.goal.strip())
    if isinstance(owner, Mission) and owner.notes.overview_file:
        overview = read_document(context, owner.notes.overview_file)
        if overview:
            purpose = Section(owner.notes.overview_file, overview, MARKDOWN)
    sections = [
        Section("Claimed by", f"{claim.holder_and_branch}, for {claim.age}" if claim else ""),
        Section("Checkpoint", "".join(f"next: {saved.next}" for saved in checkpoints(context, owner.id)[:1])),
        purpose,
    ]
    if isinstance(owner, Mission):
        states = {status.id: status.state for status in board.gates}
        criteria = (f"{text.strip()} ({states.get(gate, 'closed')})" for text, gate in owner.criteria)
        sections += [Section("Done when", "\n".join(criteria)), Section("Constraints", "\n".join(owner.constraints))]
    sections.append(Section("Fence", fence_in_words(context, owner)))
    if context.work_state(owner.id).first_start:
        sections.append(
            Section("Changed by this work", patch(context.checkout, context.changes.files(owner.id) or {}), DIFF)
        )
    return [section for section in sections if section.body]
