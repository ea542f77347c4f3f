"""A gate that passes once somebody has read what the work changed, and found nothing to fix."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import changes_since_result, checked_result, judge_recorded
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import CheckedResult, Gate
from gatedeck.domain.model.deltas import delta_states
from gatedeck.domain.model.next_step import SOME_TEXT, NextStep
from gatedeck.domain.model.records import APPROVAL, REVIEW, Record, Snapshot
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.text import join_first, one_line, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.decided_edits import records_of_this_work, with_same_edits
from gatedeck.domain.work.mission_state import binding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section

STRIKES = 3
_PASS = ("--verdict", "pass", "--text", SOME_TEXT)


def under_review(gate: Gate, context: MissionContext, base: str = "") -> Changes:
    """Gives the changes to review: those of the work. A `base` commit can add to them, but never removes any."""
    changes = context.changes.files(gate.owner) or {}
    if base:
        changes = changes | (context.tree.changes_since(Snapshot(base, {})) or {})
    return {path: pair for path, pair in changes.items() if path in context.scope(gate)}


def published_specs(gate: Gate, context: MissionContext) -> Changes:
    """Gives the baselines that the work changed, which are all there is to review in a change to specs alone.

    The review is bound to them through the plan.
    """
    deltas = (delta for one in context.mission.gates for delta in delta_states(one))
    changes = context.changes.unlanded(gate.owner) or {}
    return {delta.baseline: changes[delta.baseline] for delta in deltas if delta.baseline in changes}


def review_binding(gate: Gate, context: MissionContext, base: str = "") -> str:
    return binding(gate.digest, {path: after for path, (_, after) in under_review(gate, context, base).items()})


def strikes(gate: Gate, context: MissionContext) -> Counter[str]:
    """Counts how often each finding has failed a review since the last pass, or since a human let work go on."""
    counts: Counter[str] = Counter(gate.notes.failed_reviews)
    for entry in sorted([*context.ledger.entries(gate.id, REVIEW), *context.valid_decisions(gate.id, APPROVAL)]):
        record = context.ledger.open(entry)
        if record.kind == APPROVAL:
            counts.clear()
            continue
        review = record.data_of(REVIEW)
        if not record.failed or review.get("adjudicates"):
            counts.clear()
        counts.update(review["findings"].keys())
    return counts


def stuck_findings(gate: Gate, context: MissionContext) -> list[str]:
    return [finding for finding, count in strikes(gate, context).items() if count >= STRIKES]


def describe(review: Record) -> str:
    data = review.data_of(REVIEW)
    who = review.who
    if data["self_review"]:
        who += " (self-review)"
    findings = join_first(data["findings"]) if review.failed else ""
    count = len(data.get("comments", ())) + len(data.get("still_open", ()))
    said = "; ".join(filter(None, (findings, pluralize(count, "comment") if count else "", one_line(review.comment))))
    return f"{who}: {said}" if said else who


def _with_external_review(unmet: GateStatus, review: CheckedResult, context: MissionContext) -> GateStatus:
    said = f"{review.tool} recorded a {'pass' if review.passed else 'failure'}"
    if not review.is_current:
        return unmet._replace(state=STALE, reason=f"{said} for other content", changed=review.changed)
    if not review.passed:
        if review.detail:
            said += f": {review.detail}"
        return unmet._replace(state=FAILED, reason=said)
    if unmet.gate.spec["by"] != "anyone" or not context.trusts_other_tools:
        return unmet._replace(reason=f"{said}, but not who gave it")
    return unmet._replace(state=PASSED, reason=said, waiting_on=None, step=None)


def _with_comments(status: GateStatus, context: MissionContext) -> GateStatus:
    """Open comments keep the review unmet. It goes back to its reviewer once the work changes, or all are answered."""
    from gatedeck.domain.work.comments import open_comments

    comments = open_comments(status.gate, context)
    was_sent_back = status.state == FAILED and status.record is not None and status.record.kind == REVIEW
    if was_sent_back and status.record:
        review = status.record.data_of(REVIEW)
        if not review["findings"] and all(comment.is_answered for comment in comments):
            reason = "each comment is answered" if comments else "each comment is resolved"
            status = status._replace(state=PENDING, reason=reason)
    if not comments:
        return status
    if status.state == PASSED:
        status = status._replace(state=PENDING, reason=f"{pluralize(len(comments), 'comment')} still open")
    status = status._replace(step=NextStep("review", status.gate.owner), remarks=[one.wording for one in comments])
    return status._replace(waiting_on=HUMAN if any(one.by_human for one in comments) else status.waiting_on or AGENT)


def _is_sent_back(gate: Gate, context: MissionContext) -> bool:
    """An agent's pass does not undo a human's failure."""
    reviews = records_of_this_work(gate, context, REVIEW)
    last = next((one for one in reversed(reviews) if one.failed or one.by_human), None)
    return last is not None and last.failed and (last.by_human or last is reviews[-1])


class ReviewKind(GateKind):
    name = "review"
    traits = Traits(actions=("review",), judges_whole_work=True, is_review=True)
    consent_is_for = "another review"

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus | None:
        if context.changes.files(gate.owner) is None:
            return GateStatus(
                gate, ERROR, f"cannot tell what changed: {context.inputs.base.name}", step=NextStep("why", gate.id)
            )
        # The project's review is of the current change, and there may be none.
        if context.mission.notes.is_permanent and not under_review(gate, context):
            return None
        if gate.notes.is_only_after_failure and not _is_sent_back(gate, context):
            return None
        last = context.ledger.entries(gate.id, REVIEW)[-1:]
        bases: Sequence[str] = list(
            dict.fromkeys(["", *(context.ledger.open(entry).data_of(REVIEW).get("base", "") for entry in last)])
        )
        bindings = [review_binding(gate, context, base) for base in bases]
        status = judge_recorded(
            gate,
            context,
            kinds=(REVIEW,),
            bindings=with_same_edits(bindings, gate, REVIEW, under_review(gate, context), context),
            waiting_on=HUMAN if gate.spec["by"] == HUMAN else AGENT,
            step=NextStep("review", gate.owner, _PASS),
            describe=describe,
            reads_external_results=False,
        )
        if not last and status.bindings and (external := checked_result(gate, context)):
            status = _with_external_review(status._replace(state=PENDING), external, context)
        if last and status.bindings:
            status = _with_comments(status, context)
        if status.state == PASSED or not status.bindings:
            return status
        if stuck := stuck_findings(gate, context):
            reason = f"{join_first(stuck)} failed {STRIKES} reviews; a human decides how to go on"
            step = NextStep("approve", gate.id, ("--reason", SOME_TEXT))
            return status._replace(state=FAILED, reason=reason, waiting_on=HUMAN, step=step, is_escalated=True)
        return status

    def judged_changes(self, gate: Gate, context: MissionContext) -> Changes:
        return under_review(gate, context)

    def request(self, status: GateStatus, context: MissionContext) -> str:
        work = status.gate.owner if not context.mission.notes.is_permanent else context.tree.branch or "the change"
        if status.is_escalated:
            return f"Decide how {work} goes on: {status.reason}"
        if status.record and records_of_this_work(status.gate, context, REVIEW):
            return f"Review {work} again: {status.reason}"
        return f"Review {work}: {pluralize(len(under_review(status.gate, context)), 'file')} changed"

    def needs_someone_else(self, status: GateStatus) -> bool:
        return status.gate.spec["by"] == "another" and status.state != FAILED

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.git.diff import patch
        from gatedeck.domain.model.views import DIFF, Section
        from gatedeck.domain.work.comments import at_its_current_place, open_comments

        earlier = list(context.ledger.readable(context.ledger.entries(gate.id, REVIEW)))
        if earlier:
            yield Section(f"{earlier[-1].who}, {earlier[-1].age} ago", earlier[-1].comment)
        texts = {finding: text for record in earlier for finding, text in record.data_of(REVIEW)["findings"].items()}
        lines = []
        for finding, count in strikes(gate, context).items():
            line = f"{finding}, {pluralize(count, 'time')}"
            if texts.get(finding):
                line += f": {texts[finding]}"
            lines.append(line)
        yield Section("Open findings", "\n".join(lines))
        comments = (at_its_current_place(comment, context) for comment in open_comments(gate, context))
        yield Section("Open comments", "\n".join(line for one in comments for line in (one.wording, *one.replies)))
        status = context.statuses.get(gate.id)
        if status and status.state == STALE and status.record and status.record.patches and status.changed:
            since = changes_since_result(status.record, gate, context) or {}
            yield Section("Changed since that review", patch(context.checkout, since), DIFF)
            return
        changes = under_review(gate, context) or published_specs(gate, context)
        yield Section("To review", patch(context.checkout, changes), DIFF)


KIND = ReviewKind()
