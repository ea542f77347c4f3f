"""Builds all that a reviewer needs to see of a piece of work: what it is for, how its gates stand, and its diff."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.roles import is_settings_file, is_test_file, is_workflow
from gatedeck.domain.digest import digest
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.recorded import changes_since_result
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.diff import diffs_by_file, keep_uncommitted
from gatedeck.domain.model.board import (
    ACCEPTED_RISK,
    AGENT,
    ERROR,
    FAILED,
    PASSED,
    RUNNING,
    STALE,
    GateStatus,
    needs_human,
)
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.model.paths import OWN_FOLDERS
from gatedeck.domain.model.records import REVIEW
from gatedeck.domain.model.review import CODE, GENERATED, ROLES, SETTINGS, TESTS, ChangedFile
from gatedeck.domain.model.traits import Approval
from gatedeck.domain.model.views import Section
from gatedeck.domain.text import first_lines, one_line
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.decided_edits import records_of_this_work

_GENERATED = (
    r"(^|/)([^/]*\.lockb?|[^/]*-lock\.(json|yaml)|npm-shrinkwrap\.json|go\.sum|Package\.resolved|gradle\.lockfile)$"
    r"|\.min\.(js|css)$|\.(js|css)\.map$|_pb2(_grpc)?\.pyi?$|\.pb\.(go|cc|h)$"
)
_MOST_TASK_LINES = 8
_SHAPES = {PASSED: "✓", FAILED: "✗", STALE: "◌", ERROR: "!", RUNNING: "●"}


def _marked_as_generated(checkout: Checkout, changes: Changes) -> set[str]:
    # The work must not be able to fold its own files away.
    if any(path.rpartition("/")[2] == ".gitattributes" for path in changes):
        return set()
    paths = "".join(f"{path}\0" for path in changes).encode(errors="surrogateescape")
    fields = checkout.git.run("check-attr", "-z", "--stdin", "linguist-generated", stdin=paths).split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}


def _role(path: str, checkout: Checkout, generated: set[str]) -> str:
    if is_test_file(path):
        return TESTS
    if (
        is_settings_file(path)
        or is_workflow(path)
        or path in checkout.metadata
        or path.rpartition("/")[2].startswith(".git")
    ):
        return SETTINGS
    return GENERATED if path in generated or re.search(_GENERATED, path) else CODE


def changed_files(checkout: Checkout, changes: Changes) -> list[ChangedFile]:
    """Changed tests and settings come first, since they decide what a pass means."""
    if not changes:
        return []
    diffs = diffs_by_file(checkout, changes)
    if diffs is None:
        raise RefusedError(
            "this checkout lacks an earlier version of the changed files; review the work where it was done"
        )
    generated, files = _marked_as_generated(checkout, changes), []
    for path, diff in diffs.items():
        diff = re.sub(
            r"(?m)^(index .*\n(--- .*\n\+\+\+ .*\n)?|(new|deleted) file mode 100644\n)", "", diff
        ).removesuffix("\n")
        added, removed = f"\n{diff}".count("\n+"), f"\n{diff}".count("\n-")
        files.append(ChangedFile(path, _role(path, checkout, generated), *changes[path], diff, added, removed))
    return sorted(files, key=lambda file: (ROLES.index(file.role), file.path))


def changes_to_review(context: MissionContext, owner: Owner) -> Changes:
    """Gives the work's files, with the definitions that it has changed."""
    metadata = context.checkout.metadata
    unlanded = context.changes.unlanded(owner.id) or {}
    definitions = {
        path: pair for path, pair in unlanded.items() if path in metadata and not path.startswith(OWN_FOLDERS)
    }
    changes = (context.changes.files(owner.id) or {}) | definitions
    # A comment follows its line from this version of the file.
    keep_uncommitted(context.checkout, changes)
    return changes


def changes_since_review(status: GateStatus, context: MissionContext, changes: Changes) -> Changes:
    """Gives nothing if no human has reviewed the work, as an agent's review has shown them none of it."""
    reviews = [record for record in records_of_this_work(status.gate, context, REVIEW) if record.by_human]
    if not reviews or not reviews[-1].patches:
        return {}
    since = changes_since_result(reviews[-1], status.gate, context) or {}
    since = {path: (old, new) for path, (old, new) in since.items() if old != new}
    # A review keeps no version of the definitions, so they are always shown in full.
    others = {path: pair for path, pair in changes.items() if path not in context.scope(status.gate)}
    return since | others if since else {}


def decisions_beside(gates: Sequence[GateStatus]) -> list[GateStatus]:
    """Gives the gates that a human decides by passing the review: those that the page can show in full."""

    def is_due(status: GateStatus) -> bool:
        if status.traits.approval is Approval.VERDICT:
            return needs_human(status) and not status.gate.spec.get("assets")
        if status.traits.approval in (Approval.FINDINGS, Approval.PLAN):
            # A finding that the agent has not explained is the human's to allow all the same.
            is_unexplained = (
                status.gate.notes.runs_after_checks and status.waiting_on == AGENT and status.state == FAILED
            )
            return needs_human(status) or status.is_explained or is_unexplained
        return False

    return sorted(filter(is_due, gates), key=lambda status: not status.traits.blocks_work)


def page_binding(evaluation: Evaluation, changes: Changes, gates: Sequence[GateStatus], review_id: str) -> str:
    decisions = [
        kind_of(one.gate).decision_binding(one.gate, evaluation.context(one.gate)) for one in decisions_beside(gates)
    ]
    risks = [status.reason for status in gates if status.state == ACCEPTED_RISK]
    reviews = [entry.id for entry in evaluation.ledger.entries(review_id, REVIEW)]
    return digest(changes, decisions, risks, reviews)[:32]


def _gate_line(status: GateStatus, owner: Owner) -> str:
    shape = _SHAPES.get(status.state, "○")
    return f"{shape} {status.id.removeprefix(f'{owner.id}/')} {status.state}: {one_line(status.reason, 200)}"


def _decision_sections(evaluation: Evaluation, status: GateStatus) -> Iterator[Section]:
    if status.traits.approval is Approval.VERDICT:
        yield Section(
            "Passing also answers yes to this", f"{status.id}: {status.gate.spec.get('ask') or status.gate.title}"
        )
        return
    yield Section(f"Passing also approves {status.id}", status.reason if status.traits.blocks_work else "")
    explained = kind_of(status.gate).explain(status.gate, evaluation.context(status.gate), 0)
    yield from (section for section in explained if section.body)


def summary_sections(evaluation: Evaluation, owner: Owner, task: str, gates: Sequence[GateStatus]) -> list[Section]:
    """`gates` are those that the work answers for, without its review."""
    decisions = decisions_beside(gates)
    sections = [Section("", first_lines(task.strip().splitlines(), _MOST_TASK_LINES))]
    listed = [status for status in gates if status not in decisions and not status.traits.is_placeholder]
    integrity = [status for status in listed if status.gate.notes.runs_after_checks]
    on_its_word = [status for status in listed if status.is_self_reported]
    risks = [status for status in listed if status.state == ACCEPTED_RISK]
    checks = [status for status in listed if status not in (*integrity, *on_its_word, *risks)]
    lines = [_gate_line(status, owner) for status in sorted(checks, key=GateStatus.met)]
    for status in integrity:
        lines += [_gate_line(status, owner), *(remark for remark in status.remarks if remark != status.reason)]
    lines += (f"! error: {error}" for error in evaluation.board.errors)
    sections.append(Section("Checks", "\n".join(lines) or "No check covers this work."))
    for title, statuses in (
        ("On the agent's word alone", on_its_word),
        ("Accepted risks, which you would merge", risks),
    ):
        sections.append(Section(title, "\n".join(f"{status.id}: {status.reason}" for status in statuses)))
    sections = [section for section in sections if section.body]
    return [*sections, *(section for status in decisions for section in _decision_sections(evaluation, status))]
