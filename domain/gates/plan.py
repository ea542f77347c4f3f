"""A gate on the plan. A human must approve the plan if the mission asks for that, and whenever it is weakened."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.gates import command
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import lacking_signatures
from gatedeck.domain.ledger.reader import Entry
from gatedeck.domain.model.amendments import Amendment, differences
from gatedeck.domain.model.board import AGENT, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import ExternalResult, Gate, Terms, canonical_text
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import APPROVAL, PLAN_SNAPSHOT, REJECTION, Record, unsuperseded
from gatedeck.domain.model.traits import Approval, Traits
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.decided_edits import edited_since
from gatedeck.domain.work.terms import base_terms, current_terms, is_folder_term, plan_binding, replaced_missions

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section

# Without an approval, these may be reworded freely.
_PROSE = ("goal", "title", "constraints", "criteria", *(term for known in FORMATS for term in known.prose_terms))
# Any other addition can only make a plan stricter.
_LOOSENING = ("shared_paths", "relay_decisions")


def _weakens_plan(amendment: Amendment, before: Terms) -> bool:
    if amendment.protected_path:
        return "protected_paths" in before.get(amendment.owner, {})
    return amendment.name not in _PROSE and (bool(amendment.before) or amendment.name in _LOOSENING)


def _amendments_since(record: Record, context: MissionContext) -> list[Amendment]:
    """Lists how the plan differs from the recorded one.

    It leaves out protected files that somebody else changed, and the folder gates, which have their own plan.
    """
    found = list(differences(record.terms, current_terms(context)))
    if context.inputs.base.changes is None:
        return found
    found = [one for one in found if not is_folder_term(one.name)]
    return [one for one in found if not one.protected_path or one.protected_path in context.inputs.known_changes]


def has_grown(record: Record, context: MissionContext) -> bool:
    if record.binding == plan_binding(context):
        return False
    return any(not one.before and one.name not in _PROSE for one in _amendments_since(record, context))


def _approvals(gate: Gate, context: MissionContext) -> list[Record]:
    entries = context.valid_decisions(gate.id, APPROVAL, REJECTION)
    return [context.ledger.open(entry) for entry in entries if entry.kind == APPROVAL]


def _approval_in_force(gate: Gate, context: MissionContext) -> Record | None:
    approvals = _approvals(gate, context)
    if len(approvals) < 2:
        return next(iter(approvals), None)
    from gatedeck.domain.work.approved_terms import combined_approval

    snapshots = context.ledger.records(gate.id, PLAN_SNAPSHOT)
    return combined_approval(approvals, snapshots[0].terms if snapshots else None)


def recorded_plans(gate: Gate, context: MissionContext) -> list[Record]:
    """Gives the plan as it is approved, or else the snapshots of how it stood as the work went on."""
    if approval := _approval_in_force(gate, context):
        return [approval]
    return unsuperseded(context.ledger.records(gate.id, PLAN_SNAPSHOT))


def protected_changes(context: MissionContext) -> Changes:
    protected = context.mission.protected_paths
    if not protected:
        return {}
    scope = context.checkout.scope(protected)
    return {path: pair for path, pair in context.inputs.known_changes.items() if path in scope}


def _without_approved_edits(changes: Sequence[Amendment], gate: Gate, context: MissionContext) -> list[Amendment]:
    """Leaves out each protected file whose edit is approved, and that differs only by what the target brought."""
    if not any(change.protected_path for change in changes):
        return list(changes)
    now, approved = protected_changes(context), set[str]()
    rejections = context.valid_decisions(gate.id, REJECTION)
    for approval in _new_approvals(gate, context):
        if not any(rejection.sequence > approval.sequence for rejection in rejections):
            approved |= now.keys() - set(edited_since(approval, now, context))
    return [one for one in changes if one.protected_path not in approved]


def _checks_left_out(context: MissionContext) -> dict[str, str]:
    """Gives the terms of the commands that have stood for the project's checks, and that a new project file lacks."""
    kept = {gate.command for gate in context.mission.gates}
    return {
        f"gate {gate.id.replace('/', '-')}": canonical_text(gate)
        for mission in replaced_missions(context)
        for gate in mission.all_gates()
        if gate.kind == command.KIND.name and gate.command not in kept
    }


def _weakened_since_base(context: MissionContext) -> list[Amendment]:
    before = base_terms(context)
    if before is None:
        return []
    if left_out := _checks_left_out(context):
        before = {**before, context.mission.id: {**before.get(context.mission.id, {}), **left_out}}
    weakened = (one for one in differences(before, current_terms(context)) if _weakens_plan(one, before))
    # Gates go first: they matter most, and a message has room for only a few amendments.
    return sorted(weakened, key=lambda one: not one.name.startswith("gate "))


def _new_approvals(gate: Gate, context: MissionContext) -> list[Record]:
    """Gives the latest approvals, less those that the base already has.

    An approval in the base cannot excuse going back to the plan that it was for.
    """
    from gatedeck.domain.work.approved_terms import latest_approvals

    rejections = context.valid_decisions(gate.id, REJECTION)
    return [
        one
        for one in latest_approvals(_approvals(gate, context))
        if not context.inputs.is_in_base(one.id)
        and not any(later.binding == one.binding and later.sequence > one.sequence for later in rejections)
    ]


def _replaced_term(amendment: Amendment) -> str:
    return digest(amendment.owner, amendment.name, amendment.before)[:16]


def replaced_terms(context: MissionContext) -> list[str]:
    """Digests the target's terms that an approval of the current plan gives up."""
    return list(map(_replaced_term, _weakened_since_base(context)))


def _not_newly_approved(weakened: Sequence[Amendment], gate: Gate, context: MissionContext) -> list[Amendment]:
    """An approval on a branch does not cover the loss of a term that the target has gained since."""
    new = [one for one in _approvals(gate, context) if not context.inputs.is_in_base(one.id)]
    replaced = {term for one in new for term in one.data_of(APPROVAL).get("replaces", ())}

    def covers(approval: Record, amendment: Amendment) -> bool:
        was_seen = "replaces" not in approval.data or _replaced_term(amendment) in replaced
        return was_seen and approval.terms.get(amendment.owner, {}).get(amendment.name, "") == amendment.after

    approvals = _new_approvals(gate, context)
    return [amendment for amendment in weakened if not any(covers(one, amendment) for one in approvals)]


def amendments(gate: Gate, context: MissionContext) -> list[Amendment]:
    """Gives the changes to the plan that a human has yet to see."""
    weakened = _weakened_since_base(context)
    if weakened:
        weakened = _not_newly_approved(weakened, gate, context)
    if context.mission.notes.is_permanent:
        # An old approval says nothing of these rules, which humans go on editing between tasks.
        return _without_approved_edits(weakened, gate, context)
    found = {}
    for record in recorded_plans(gate, context):
        if record.binding != plan_binding(context):
            for one in _amendments_since(record, context):
                if record.kind == APPROVAL or _weakens_plan(one, record.terms):
                    found[one.owner, one.name] = one
    found = {(one.owner, one.name): one for one in weakened} | found
    return _without_approved_edits(list(found.values()), gate, context)


def _blocked_sub_missions(changes: Sequence[Amendment], context: MissionContext) -> frozenset[str] | None:
    """Gives the amended sub-missions and their dependants, or None if an amendment concerns the whole mission."""
    owners = {amendment.owner for amendment in changes}
    if not owners or context.mission.id in owners:
        return None
    changed = sum(context.bits.get(owner, 0) for owner in owners)
    return frozenset(sub.id for sub in context.mission.sub_missions if int(sub.upstream, 16) & changed)


def _approved(gate: Gate, approval: Record, bindings: Sequence[str]) -> GateStatus:
    reason = f"{approval.who} approved it"
    if approval.comment:
        reason += f": {one_line(approval.comment)}"
    return GateStatus(gate, PASSED, reason, bindings=bindings, record=approval)


class _Standing(NamedTuple):
    """The valid decisions on a plan: all of them, and those on exactly the current plan."""

    decisions: Sequence[Entry]
    current: Sequence[Record]
    bindings: Sequence[str]

    @property
    def rejection(self) -> Record | None:
        return next((record for record in self.current if record.failed), None)


def _standing(gate: Gate, context: MissionContext) -> _Standing:
    bindings = (plan_binding(context),)
    decisions = context.valid_decisions(gate.id, APPROVAL, REJECTION)
    current = unsuperseded([context.ledger.open(entry) for entry in decisions if entry.binding in bindings])
    return _Standing(decisions, current, bindings)


def _external_approval(gate: Gate, context: MissionContext, standing: _Standing) -> ExternalResult | None:
    """Gives another tool's approval, which counts only while gatedeck has no decision of its own."""
    if standing.decisions or not context.trusts_other_tools:
        return None
    return gate.external


def _unmet(
    gate: Gate, context: MissionContext, standing: _Standing, changes: Sequence[Amendment], approval: Record | None
) -> GateStatus:
    """Gives the status of a plan that a human must look at. `approval` is its last one, if that still counts."""
    mission = context.mission
    base_branch = context.checkout.base_branch
    what = join_first([amendment.summary(mission.id) for amendment in changes], 2)
    external = _external_approval(gate, context, standing)
    if standing.rejection:
        state, reason = FAILED, f"{standing.rejection.who} rejected it: {one_line(standing.rejection.comment)}"
    elif approval and changes:
        state, reason = STALE, f"{what} since its approval"
    elif external and not external.passed:
        state, reason = STALE, f"it was edited since its approval in {external.tool}"
    elif changes and context.checkout.target.is_checked_out:
        state, reason = PENDING, f"{what} after work started"
    elif changes:
        state, reason = PENDING, f"{what} on this branch"
    else:
        state, reason = PENDING, "not approved yet"
    if not standing.current and context.ledger.entries(gate.id, APPROVAL, bound_to=standing.bindings):
        reason += f"; {lacking_signatures(context)}"
    files = {amendment.protected_path or context.owner(amendment.owner).file: None for amendment in changes}
    step = NextStep("approve", mission.id)
    if base_branch:
        step = step._replace(options=("--base", base_branch.commit[:12]))
    return GateStatus(gate, state, reason, HUMAN, step, list(files), standing.bindings, standing.rejection or approval)


def _judge_rules(gate: Gate, context: MissionContext) -> GateStatus | None:
    """Judges the project's rules, which need an approval only if the change weakens them."""
    if not _weakened_since_base(context):
        return None
    standing = _standing(gate, context)
    changes = amendments(gate, context)
    approval = next(reversed(_new_approvals(gate, context)), None)
    if approval and not changes and not standing.rejection:
        return _approved(gate, approval, standing.bindings)
    return _unmet(gate, context, standing, changes, approval)


def _is_restored(context: MissionContext, standing: _Standing) -> bool:
    """Whether only edits of this branch's were rejected, and the plan is now as its target has it."""
    at_base = context.inputs.base_missions.get(context.mission.id)
    if standing.rejection or context.checkout.target.is_checked_out or at_base is None:
        return False
    is_all_rejected = all(one.kind == REJECTION and not context.inputs.is_in_base(one.id) for one in standing.decisions)
    return is_all_rejected and at_base.digest == context.mission.digest


def _judge_plan(gate: Gate, context: MissionContext) -> GateStatus | None:
    mission = context.mission
    weakened = _weakened_since_base(context)
    at_base = context.inputs.base_missions.get(mission.id)
    is_asked_for = mission.needs_approval or bool(
        at_base and at_base.needs_approval and not context.inputs.was_closed_at_base(at_base)
    )
    if not (is_asked_for or weakened or context.ledger.entries(gate.id)):
        return None
    standing = _standing(gate, context)
    if standing.current and not standing.rejection:
        approval = standing.current[-1]
        if not (weakened and _not_newly_approved(weakened, gate, context)):
            return _approved(gate, approval, standing.bindings)
    changes = amendments(gate, context)
    approvals = _approvals(gate, context)
    if approvals and not changes and not standing.rejection and standing.decisions[-1].kind == APPROVAL:
        return _approved(gate, approvals[-1], standing.bindings)
    external = _external_approval(gate, context, standing)
    if external and external.passed and not changes:
        reason = f"approved in {external.tool}: {one_line(external.detail)}"
        return GateStatus(gate, PASSED, reason, bindings=standing.bindings)
    if not (changes or is_asked_for) and (not standing.decisions or _is_restored(context, standing)):
        return None
    if missing := mission.notes.missing_documents:
        reason = f"a planned change needs {' and '.join(missing)}"
        return GateStatus(gate, PENDING, reason, AGENT, NextStep("why", gate.id), bindings=standing.bindings)
    status = _unmet(gate, context, standing, changes, approvals[-1] if approvals else None)
    if approvals or not is_asked_for:
        return status._replace(blocked_subs=_blocked_sub_missions(changes, context))
    return status


class PlanKind(GateKind):
    name = "plan"
    traits = Traits(("approve", "reject"), Approval.PLAN, guards_definitions=True, blocks_work=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus | None:
        if context.mission.notes.is_permanent:
            return _judge_rules(gate, context)
        return _judge_plan(gate, context)

    def decision_binding(self, gate: Gate, context: MissionContext) -> str:
        return plan_binding(context)

    def request(self, status: GateStatus, context: MissionContext) -> str:
        if context.mission.notes.is_permanent:
            return f"Approve a change to the rules of {status.gate.owner}: {status.reason}"
        return f"Approve the plan of {status.gate.owner}: {status.reason}"

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator["Section"]:
        from gatedeck.domain.gates.plan_text import amendment_section, plan_sections

        changes = amendments(gate, context)
        is_approved = bool(_approvals(gate, context))
        if changes and is_approved and not context.mission.notes.is_permanent:
            yield amendment_section(changes, "its approval", context)
        elif changes:
            yield amendment_section(changes, "work started", context)
        # A first approval that is asked for covers the whole plan, so all of it is shown.
        if not changes or (context.mission.needs_approval and not is_approved):
            yield from plan_sections(current_terms(context), context)


KIND = PlanKind()
