"""A start or a seal can be made by hand, so `verify` and `finish` hold the whole branch to the fences once more."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.gates.scope import is_forbidden
from gatedeck.domain.model.board import ACCEPTED_RISK, AGENT, FAILED, PASSED, GateStatus
from gatedeck.domain.model.definitions import Terms
from gatedeck.domain.model.next_step import SOME_TEXT, NextStep
from gatedeck.domain.model.records import APPROVAL, COMPLETION, RISK, START, Snapshot
from gatedeck.domain.model.scope import is_in_bounds, matches_explicitly
from gatedeck.domain.text import join_first
from gatedeck.domain.work.context import MissionContext, binding
from gatedeck.domain.work.scope_rules import forbidden_lists


class Base(NamedTuple):
    """The commit that the branch goes into, the names of the records there, and the plans that it is known to have."""

    commit: str
    records: Collection[str]
    terms: Mapping[str, Terms]


class _Claim:
    """What a mission lets this branch change, going by the parts that the branch started or completed."""

    def __init__(self, context: MissionContext, base: Base) -> None:
        self.context, mission = context, context.mission
        self.worked = {
            owner.id
            for owner in mission.owners
            if any(entry.name not in base.records for entry in context.ledger.entries(owner.id, START, COMPLETION))
        }
        approvals = [context.ledger.open(entry) for entry in context.valid_decisions(f"{mission.id}/plan", APPROVAL)]
        agreed = {*base.terms.get(mission.id, ()), *(name for record in approvals for name in record.terms)}
        self.is_agreed = mission.id in agreed
        subs = [sub for sub in mission.sub_missions if self.worked & {sub.id, mission.id}]
        # A fence that the branch drew for itself does not widen one that a human agreed to.
        self._subs = [sub for sub in subs if sub.id in agreed] or subs

    def permits(self, path: str) -> bool:
        subs = (
            sub
            for sub in self._subs
            if not is_forbidden(path, forbidden_lists(self.context, sub.id), self.context.checkout.metadata)
        )
        return is_in_bounds(path, self.context.mission, subs if self._subs else None, self.context.checkout.metadata)


def _violations(claim: _Claim, others: Sequence[_Claim], base: Base) -> dict[str, str]:
    context = claim.context
    accepted = {
        path
        for owner in context.mission.owners
        for entry in context.valid_decisions(f"{owner.id}/scope", RISK)
        if entry.name not in base.records
        for path in context.ledger.open(entry).data_of(RISK)["changed"] or ()
    }
    excusing = [claim, *(other for other in others if other.worked and (other.is_agreed or not claim.is_agreed))]

    def is_violation(path: str) -> bool:
        is_outside = bool(claim.worked) and not any(one.permits(path) for one in excusing)
        return is_outside or matches_explicitly(context.mission.forbidden_paths, path, context.checkout.metadata)

    changes = context.tree.changes_since(Snapshot(base.commit, {})) or {}
    return {path: after for path, (_, after) in changes.items() if path not in accepted and is_violation(path)}


def out_of_bounds(contexts: Sequence[MissionContext], base: Base) -> Iterator[tuple[MissionContext, GateStatus]]:
    """For each mission whose bounds the branch broke unseen, one of its `scope` gates as failed."""
    claims = [_Claim(context, base) for context in contexts]
    for claim in claims:
        met = (
            s for s in claim.context.statuses.values() if s.traits.guards_paths and s.state in (PASSED, ACCEPTED_RISK)
        )
        gate = next((status.gate for status in sorted(met, key=lambda s: s.gate.owner not in claim.worked)), None)
        if gate and (violations := _violations(claim, claims, base)):
            step = NextStep("accept-risk", gate.id, ("--base", base.commit[:12], "--reason", SOME_TEXT))
            reason = f"out of bounds on this branch: {join_first(violations)}"
            yield (
                claim.context,
                GateStatus(gate, FAILED, reason, AGENT, step, list(violations), (binding(violations),)),
            )
