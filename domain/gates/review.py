"""Somebody read what the work changed, and found nothing that must be mended."""

from collections import Counter
from collections.abc import Sequence

from gatedeck.domain.gates.common import judge_recorded
from gatedeck.domain.model.board import AGENT, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.deltas import delta_states
from gatedeck.domain.model.records import APPROVAL, REVIEW, Record, Snapshot
from gatedeck.domain.text import join_first, one_line, shell_word
from gatedeck.domain.work.branch_changes import before_the_start
from gatedeck.domain.work.context import MissionContext, binding

STRIKES = 3


def under_review(gate: Gate, context: MissionContext, base: str = "") -> Changes:
    """What the work changed. A `base` commit can widen that, and never narrow it."""
    changes = context.judged_changes(gate.owner) or {}
    if base:
        changes = changes | (context.tree.changes_since(Snapshot(base, {})) or {})
    return {path: pair for path, pair in changes.items() if path in context.scope(gate)}


def published_specs(gate: Gate, context: MissionContext) -> Changes:
    """All that there is to read of a change to specs alone. The review is bound to them through the plan."""
    deltas = (delta for one in context.mission.gates if one.kind == "specs" for delta in delta_states(one))
    changes = context.judged_changes(gate.owner) or {}
    return {delta.baseline: changes[delta.baseline] for delta in deltas if delta.baseline in changes}


def review_binding(gate: Gate, context: MissionContext, base: str = "") -> str:
    return binding(gate.digest, {path: after for path, (_, after) in under_review(gate, context, base).items()})


def strikes(gate: Gate, context: MissionContext) -> Counter[str]:
    """How often each finding has failed a review since the last pass, or since a human let work go on."""
    counts: Counter[str] = Counter(gate.notes.get("strikes", {}))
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
    who = review.who + (" (self-review)" if review.data_of(REVIEW)["self_review"] else "")
    said = "; ".join(
        filter(None, (join_first(review.data_of(REVIEW)["findings"]) * review.failed, one_line(review.comment)))
    )
    return f"{who}: {said}" if said else who


def _by_superflow(unmet: GateStatus, context: MissionContext) -> GateStatus:
    gate = unmet.gate
    assert gate.external is not None
    changes = context.tree.changes_since(Snapshot(gate.notes["head"], {}))
    moved = None if changes is None else [path for path in changes if path in context.scope(gate)]
    said = f"{gate.external.tool} recorded a {'pass' if gate.external.passed else 'failure'}"
    if moved != [] or gate.notes["is_for_another_plan"]:
        return unmet._replace(state=STALE, reason=f"{said} for other content", changed=moved)
    if not gate.external.passed:
        return unmet._replace(state=FAILED, reason=f"{said}: {gate.external.detail}".removesuffix(": "))
    if gate.spec["by"] != "anyone" or not context.trusts_other_tools:
        return unmet._replace(reason=f"{said}, but not who gave it")
    return unmet._replace(state=PASSED, reason=said, waiting_on=None, next=None)


def _held_to_the_branch(status: GateStatus, context: MissionContext) -> GateStatus:
    """A review that began at a late start has not read all that the branch brings."""
    gate, base_branch = status.gate, context.checkout.base_branch
    early = [path for path in before_the_start(context, gate.owner, with_dirt=False) if path in context.scope(gate)]
    if not (base_branch and early and status.record):
        return status
    base = status.record.data_of(REVIEW).get("base")
    if base and context.checkout.git.is_ancestor(base, base_branch.commit):
        return status
    return status._replace(
        state=STALE,
        reason=f"it did not cover what this branch did to {join_first(early)} before the start",
        waiting_on=HUMAN if gate.spec["by"] == HUMAN else AGENT,
        next=f'gatedeck review {shell_word(gate.owner)} --base {base_branch.commit[:12]} --verdict pass --text "..."',
        changed=early,
    )


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    last = context.ledger.entries(gate.id, REVIEW)[-1:]
    bases: Sequence[str] = list(
        dict.fromkeys(["", *(context.ledger.open(entry).data_of(REVIEW).get("base", "") for entry in last)])
    )
    status = judge_recorded(
        gate,
        context,
        kinds=(REVIEW,),
        bindings=[review_binding(gate, context, base) for base in bases],
        waiting_on=HUMAN if gate.spec["by"] == HUMAN else AGENT,
        remedy=f'gatedeck review {shell_word(gate.owner)} --verdict pass --text "..."',
        describe=describe,
    )
    if status.state == PASSED:
        status = _held_to_the_branch(status, context)
    if gate.external and not last and status.bindings:
        status = _by_superflow(status._replace(state=PENDING), context)
    if status.state != PASSED and status.bindings and (stuck := stuck_findings(gate, context)):
        reason = f"{join_first(stuck)} failed {STRIKES} reviews; a human decides how to go on"
        remedy = f'gatedeck approve {shell_word(gate.id)} --reason "..."'
        return status._replace(state=FAILED, reason=reason, waiting_on=HUMAN, next=remedy, is_escalated=True)
    return status
