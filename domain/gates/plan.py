"""The plan: approved where that is asked for, and in any case not weakened unseen once work has started.

A plan is its terms: for the mission and each sub-mission, texts by name, such as `gate tests`,
`allowed_paths`, or `file Makefile` for the content of a protected file.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import lacking_signatures
from gatedeck.domain.ledger.reader import Entry
from gatedeck.domain.model.amendments import PROTECTED, Amendment, differences
from gatedeck.domain.model.board import AGENT, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.definitions import Gate, Terms, canonical_text
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import APPROVAL, PLAN_SNAPSHOT, REJECTION, Record, unsuperseded
from gatedeck.domain.model.traits import Approval, Traits
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.work.context import MissionContext, binding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section

# Without an approval, these may be reworded freely.
_PROSE = ("goal", "title", "constraints", "criteria", *(term for known in FORMATS for term in known.prose_terms))
# Any other addition can only make a plan stricter.
_LOOSENING = ("shared_paths", "relay_decisions")


def _live_terms(context: MissionContext) -> dict[str, str]:
    protected = context.mission.protected_paths
    files = context.tree.files(context.checkout.scope(protected)) if protected else {}
    terms = {f"{PROTECTED}{path}": entry for path, entry in files.items()}
    return terms | {f"gate {gate.id}": canonical_text(gate) for gate in context.folder_gates}


def current_terms(context: MissionContext) -> Terms:
    mission = context.mission
    return {**mission.terms, mission.id: {**mission.terms.get(mission.id, {}), **_live_terms(context)}}


def plan_binding(context: MissionContext) -> str:
    return binding(context.mission.digest, _live_terms(context))


def _amendments_since(record: Record, context: MissionContext) -> list[Amendment]:
    found = list(differences(record.terms, current_terms(context)))
    if base_branch := context.checkout.base_branch:
        # What the base has is not this branch's doing, whatever a reflog would say.
        base = base_branch.terms.get(context.mission.id, {})
        return [
            one
            for one in found
            if not (one.protected_path and base.get(one.owner, {}).get(one.name, "") == one.after and base)
        ]
    if any(amendment.protected_path for amendment in found) and (then := record.snapshot):
        arrived = context.checkout.arrivals(then.head, record.branch, context.destination)
        return [amendment for amendment in found if amendment.protected_path not in arrived]
    return found


def _weakens_plan(amendment: Amendment, before: Terms) -> bool:
    if amendment.protected_path:
        return "protected_paths" in before[amendment.owner]
    return amendment.name not in _PROSE and (bool(amendment.before) or amendment.name in _LOOSENING)


def has_grown(record: Record, context: MissionContext) -> bool:
    return record.binding != plan_binding(context) and any(
        not amendment.before and amendment.name not in _PROSE for amendment in _amendments_since(record, context)
    )


def baselines(gate: Gate, context: MissionContext) -> list[Record]:
    """What the plan is compared with: its last approval, or else how it stood as work went on."""
    approvals = _approvals(gate, context)
    known = (
        [context.ledger.open(approvals[-1])]
        if approvals
        else unsuperseded(context.ledger.records(gate.id, PLAN_SNAPSHOT))
    )
    base_branch = context.checkout.base_branch
    if (
        base_branch
        and context.mission.id in base_branch.terms
        and not (approvals and approvals[-1].name not in base_branch.records)
    ):
        known.append(
            Record("base", PLAN_SNAPSHOT, gate.id, "", 0, "", {}, (), {"terms": base_branch.terms[context.mission.id]})
        )
    return known


def _approvals(gate: Gate, context: MissionContext) -> list[Entry]:
    return [entry for entry in context.valid_decisions(gate.id, APPROVAL, REJECTION) if entry.kind == APPROVAL]


def amendments(gate: Gate, context: MissionContext) -> list[Amendment]:
    """What a human has yet to see. With no baseline, that is the whole plan."""
    known = baselines(gate, context)
    if not known:
        return list(differences({}, current_terms(context)))
    found = {
        amendment: None
        for record in known
        if record.binding != plan_binding(context)
        for amendment in _amendments_since(record, context)
        if record.kind == APPROVAL or _weakens_plan(amendment, record.terms)
    }
    return list(found)


def _blocked_sub_missions(changes: Sequence[Amendment], context: MissionContext) -> frozenset[str] | None:
    owners = {amendment.owner for amendment in changes}
    if not owners or context.mission.id in owners:
        return None
    changed = sum(context.bits.get(owner, 0) for owner in owners)
    return frozenset(sub.id for sub in context.mission.sub_missions if int(sub.upstream, 16) & changed)


def _moved_since_base(context: MissionContext) -> bool:
    before = context.checkout.base_branch.terms.get(context.mission.id, {}) if context.checkout.base_branch else {}
    return bool(before) and any(_weakens_plan(one, before) for one in differences(before, current_terms(context)))


def _approved(gate: Gate, approval: Record, bindings: Sequence[str]) -> GateStatus:
    why = f": {one_line(approval.comment)}" if approval.comment else ""
    return GateStatus(gate, PASSED, f"{approval.who} approved it{why}", bindings=bindings, record=approval)


class PlanKind(GateKind):
    name = "plan"
    traits = Traits(("approve", "reject"), Approval.PLAN, guards_definitions=True, blocks_work=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus | None:
        mission, base_branch = context.mission, context.checkout.base_branch
        at_base = base_branch.missions.get(mission.id) if base_branch else None
        is_asked_for = mission.needs_approval or bool(at_base and at_base.needs_approval)
        if not is_asked_for and not context.ledger.entries(gate.id) and not base_branch:
            return None
        bound = (plan_binding(context),)
        decisions = context.valid_decisions(gate.id, APPROVAL, REJECTION)
        on_this_plan = unsuperseded([context.ledger.open(entry) for entry in decisions if entry.binding in bound])
        rejection = next((record for record in on_this_plan if record.failed), None)
        # Under audit, an approval that the base already had cannot excuse going back to its plan.
        if (
            on_this_plan
            and not rejection
            and not (base_branch and on_this_plan[-1].file_name in base_branch.records and _moved_since_base(context))
        ):
            return _approved(gate, on_this_plan[-1], bound)

        known = baselines(gate, context)
        changes = amendments(gate, context) if known else []
        approval = known[0] if known and known[0].kind == APPROVAL else None
        if approval and not changes and not rejection and decisions[-1].kind == APPROVAL:
            return _approved(gate, approval, bound)
        theirs = gate.external if not decisions and context.trusts_other_tools else None
        if theirs and theirs.passed and not changes:
            return GateStatus(gate, PASSED, f"approved in {theirs.tool}: {one_line(theirs.detail)}", bindings=bound)
        if not (changes or is_asked_for or decisions):
            return None

        what = join_first([amendment.summary(mission.id) for amendment in changes], 2)
        if rejection:
            state, reason = FAILED, f"{rejection.who} rejected it: {one_line(rejection.comment)}"
        elif approval and changes:
            state, reason = STALE, f"{what} since its approval"
        elif theirs and not theirs.passed:
            state, reason = STALE, f"it was edited since its approval in {theirs.tool}"
        elif changes:
            state, reason = PENDING, f"{what} {'on this branch' if base_branch else 'after work started'}"
        else:
            state, reason = PENDING, "not approved yet"
        if not on_this_plan and context.ledger.entries(gate.id, APPROVAL, bound_to=bound):
            reason += f"; {lacking_signatures(context)}"
        if lacks := mission.notes.missing_documents:
            reason, why = f"a planned change needs {' and '.join(lacks)}", NextStep("why", gate.id)
            return GateStatus(gate, PENDING, reason, AGENT, why, bindings=bound)
        files = {amendment.protected_path or context.owner(amendment.owner).file: None for amendment in changes}
        blocked = _blocked_sub_missions(changes, context) if approval or not is_asked_for else None
        step = NextStep("approve", mission.id, ("--base", base_branch.commit[:12]) if base_branch else ())
        return GateStatus(
            gate, state, reason, HUMAN, step, list(files), bound, rejection or approval, blocked_subs=blocked
        )

    def decision_binding(self, gate: Gate, context: MissionContext) -> str:
        return plan_binding(context)

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates.plan_text import amendment_section, plan_sections

        known = baselines(gate, context)
        if not (known and (changes := amendments(gate, context))):
            yield from plan_sections(current_terms(context), context)
        elif known[0].kind == APPROVAL:
            yield amendment_section(changes, "its approval", context)
        else:
            yield amendment_section(changes, "the base" if context.checkout.base_branch else "work started", context)


KIND = PlanKind()
