"""Somebody read what the work changed, and found nothing that must be mended."""

from collections import Counter
from collections.abc import Sequence

from gatedeck.domain.gates.common import judge_recorded
from gatedeck.domain.model.board import AGENT, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.deltas import delta_states
from gatedeck.domain.model.records import APPROVAL, REVIEW, Record, Snapshot
from gatedeck.domain.text import one_line, shell_word, some
from gatedeck.domain.work.branch_changes import before_the_start
from gatedeck.domain.work.context import Scene, binding

STRIKES = 3


def under_review(gate: Gate, scene: Scene, base: str = "") -> Changes:
    """What the work changed. A `base` commit can widen that, and never narrow it."""
    changes = scene.judged_changes(gate.owner) or {}
    if base:
        changes = changes | (scene.tree.changes_since(Snapshot(base, {})) or {})
    return {path: pair for path, pair in changes.items() if path in scene.scope(gate)}


def published_specs(gate: Gate, scene: Scene) -> Changes:
    """All that there is to read of a change to specs alone. The review is bound to them through the plan."""
    deltas = (delta for one in scene.mission.gates if one.kind == "specs" for delta in delta_states(one))
    changes = scene.judged_changes(gate.owner) or {}
    return {delta.baseline: changes[delta.baseline] for delta in deltas if delta.baseline in changes}


def review_binding(gate: Gate, scene: Scene, base: str = "") -> str:
    return binding(gate.digest, {path: after for path, (_, after) in under_review(gate, scene, base).items()})


def strikes(gate: Gate, scene: Scene) -> Counter[str]:
    """How often each finding has failed a review since the last pass, or since a human let work go on."""
    counts: Counter[str] = Counter(gate.notes.get("strikes", {}))
    for entry in sorted([*scene.ledger.entries(gate.id, REVIEW), *scene.counted(gate.id, APPROVAL)]):
        record = scene.ledger.open(entry)
        if record.failed and not record.data.get("adjudicates"):
            counts.update(record.data["findings"].keys())
        else:
            counts = Counter(record.data.get("findings", {}).keys())
    return counts


def stuck_findings(gate: Gate, scene: Scene) -> list[str]:
    return [finding for finding, count in strikes(gate, scene).items() if count >= STRIKES]


def describe(review: Record) -> str:
    who = review.who + (" (self-review)" if review.data["self_review"] else "")
    said = "; ".join(filter(None, (some(review.data["findings"]) * review.failed, one_line(review.data["text"]))))
    return f"{who}: {said}" if said else who


def _by_superflow(unmet: GateStatus, scene: Scene) -> GateStatus:
    gate = unmet.gate
    assert gate.foreign is not None
    changes = scene.tree.changes_since(Snapshot(gate.notes["head"], {}))
    moved = None if changes is None else [path for path in changes if path in scene.scope(gate)]
    said = f"{gate.foreign.tool} recorded a {'pass' if gate.foreign.passed else 'failure'}"
    if moved != [] or gate.notes["is_for_another_plan"]:
        return unmet._replace(state=STALE, reason=f"{said} for other content", changed=moved)
    if not gate.foreign.passed:
        return unmet._replace(state=FAILED, reason=f"{said}: {gate.foreign.detail}".removesuffix(": "))
    if gate.spec["by"] != "anyone" or not scene.trusts_other_tools:
        return unmet._replace(reason=f"{said}, but not who gave it")
    return unmet._replace(state=PASSED, reason=said, waiting_on=None, next=None)


def _held_to_the_branch(status: GateStatus, scene: Scene) -> GateStatus:
    """A review that began at a late start has not read all that the branch brings."""
    gate, audit = status.gate, scene.facts.audit
    early = [path for path in before_the_start(scene, gate.owner, with_dirt=False) if path in scene.scope(gate)]
    if not (audit and early and status.record):
        return status
    base = status.record.data.get("base")
    if base and scene.facts.git.is_ancestor(base, audit.commit):
        return status
    return status._replace(
        state=STALE,
        reason=f"it did not cover what this branch did to {some(early)} before the start",
        waiting_on=HUMAN if gate.spec["by"] == HUMAN else AGENT,
        next=f'gatedeck review {shell_word(gate.owner)} --base {audit.commit[:12]} --verdict pass --text "..."',
        changed=early,
    )


def judge(gate: Gate, scene: Scene) -> GateStatus:
    last = scene.ledger.entries(gate.id, REVIEW)[-1:]
    bases: Sequence[str] = list(dict.fromkeys(["", *(scene.ledger.open(entry).data.get("base", "") for entry in last)]))
    status = judge_recorded(
        gate,
        scene,
        kinds=(REVIEW,),
        bindings=[review_binding(gate, scene, base) for base in bases],
        waiting_on=HUMAN if gate.spec["by"] == HUMAN else AGENT,
        remedy=f'gatedeck review {shell_word(gate.owner)} --verdict pass --text "..."',
        describe=describe,
    )
    if status.state == PASSED:
        status = _held_to_the_branch(status, scene)
    if gate.foreign and not last and status.bindings:
        status = _by_superflow(status._replace(state=PENDING), scene)
    if status.state != PASSED and status.bindings and (stuck := stuck_findings(gate, scene)):
        reason = f"{some(stuck)} failed {STRIKES} reviews; a human decides how to go on"
        remedy = f'gatedeck approve {shell_word(gate.id)} --reason "..."'
        return status._replace(state=FAILED, reason=reason, waiting_on=HUMAN, next=remedy, is_escalated=True)
    return status
