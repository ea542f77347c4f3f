"""The plan: approved where that is asked for, and in any case not weakened unseen once work has started.

A plan is its terms: for the mission and each sub-mission, texts by name, such as `gate tests`,
`allowed_paths`, or `file Makefile` for the content of a protected file.
"""

from collections.abc import Sequence

from gatedeck.domain.gates.common import lacking_signatures
from gatedeck.domain.ledger.reader import Entry
from gatedeck.domain.model.amendments import PROTECTED, Amendment, differences
from gatedeck.domain.model.board import AGENT, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.definitions import Gate, Terms, canonical_text
from gatedeck.domain.model.records import APPROVAL, GOALPOSTS, REJECTION, Record, standing
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.text import one_line, shell_word, some
from gatedeck.domain.work.context import Scene, binding

# Without an approval, these may be reworded freely.
_PROSE = ("goal", "title", "constraints", "criteria", "proposal.md", "design.md")
# Any other addition can only make a plan stricter.
_LOOSENING = ("shared_paths", "relay_decisions")


def _live_terms(scene: Scene) -> dict[str, str]:
    protected = scene.mission.protected_paths
    files = scene.tree.files(Scope(protected)) if protected else {}
    terms = {f"{PROTECTED}{path}": entry for path, entry in files.items()}
    return terms | {f"gate {gate.id}": canonical_text(gate) for gate in scene.folder_gates}


def current_terms(scene: Scene) -> Terms:
    mission = scene.mission
    return {**mission.terms, mission.id: {**mission.terms.get(mission.id, {}), **_live_terms(scene)}}


def plan_binding(scene: Scene) -> str:
    return binding(scene.mission.digest, _live_terms(scene))


def _amendments_since(record: Record, scene: Scene) -> list[Amendment]:
    found = list(differences(record.data["terms"], current_terms(scene)))
    if audit := scene.facts.audit:
        # What the base has is not this branch's doing, whatever a reflog would say.
        base = audit.terms.get(scene.mission.id, {})
        return [
            one
            for one in found
            if not (one.protected_path and base.get(one.owner, {}).get(one.name, "") == one.after and base)
        ]
    if any(amendment.protected_path for amendment in found) and (then := record.snapshot):
        arrived = scene.facts.arrivals(then.head, record.data["branch"], scene.destination)
        return [amendment for amendment in found if amendment.protected_path not in arrived]
    return found


def _moves_a_goalpost(amendment: Amendment, before: Terms) -> bool:
    if amendment.protected_path:
        return "protected_paths" in before[amendment.owner]
    return amendment.name not in _PROSE and (bool(amendment.before) or amendment.name in _LOOSENING)


def has_grown(record: Record, scene: Scene) -> bool:
    return record.binding != plan_binding(scene) and any(
        not amendment.before and amendment.name not in _PROSE for amendment in _amendments_since(record, scene)
    )


def baselines(gate: Gate, scene: Scene) -> list[Record]:
    """What the plan is compared with: its last approval, or else how it stood as work went on."""
    approvals = _approvals(gate, scene)
    known = [scene.ledger.open(approvals[-1])] if approvals else standing(scene.ledger.records(gate.id, GOALPOSTS))
    audit = scene.facts.audit
    if audit and scene.mission.id in audit.terms and not (approvals and approvals[-1].name not in audit.records):
        known.append(Record("base", GOALPOSTS, gate.id, "", 0, "", {}, (), {"terms": audit.terms[scene.mission.id]}))
    return known


def _approvals(gate: Gate, scene: Scene) -> list[Entry]:
    return [entry for entry in scene.counted(gate.id, APPROVAL, REJECTION) if entry.kind == APPROVAL]


def amendments(gate: Gate, scene: Scene) -> list[Amendment]:
    """What a human has yet to see. With no baseline, that is the whole plan."""
    known = baselines(gate, scene)
    if not known:
        return list(differences({}, current_terms(scene)))
    found = {
        amendment: None
        for record in known
        if record.binding != plan_binding(scene)
        for amendment in _amendments_since(record, scene)
        if record.kind == APPROVAL or _moves_a_goalpost(amendment, record.data["terms"])
    }
    return list(found)


def _held_up(changes: Sequence[Amendment], scene: Scene) -> frozenset[str] | None:
    owners = {amendment.owner for amendment in changes}
    if not owners or scene.mission.id in owners:
        return None
    changed = sum(scene.bits.get(owner, 0) for owner in owners)
    return frozenset(sub.id for sub in scene.mission.sub_missions if int(sub.upstream, 16) & changed)


def _moved_since_base(scene: Scene) -> bool:
    before = scene.facts.audit.terms.get(scene.mission.id, {}) if scene.facts.audit else {}
    return bool(before) and any(_moves_a_goalpost(one, before) for one in differences(before, current_terms(scene)))


def judge(gate: Gate, scene: Scene) -> GateStatus | None:
    mission, audit = scene.mission, scene.facts.audit
    at_base = audit.missions.get(mission.id) if audit else None
    is_asked_for = mission.needs_approval or bool(at_base and at_base.needs_approval)
    if not is_asked_for and not scene.ledger.entries(gate.id) and not audit:
        return None
    bound = (plan_binding(scene),)
    decisions = scene.counted(gate.id, APPROVAL, REJECTION)
    on_this_plan = standing([scene.ledger.open(entry) for entry in decisions if entry.binding in bound])
    rejection = next((record for record in on_this_plan if record.failed), None)
    # Under audit, an approval that the base already had cannot excuse going back to its plan.
    if (
        on_this_plan
        and not rejection
        and not (audit and on_this_plan[-1].file_name in audit.records and _moved_since_base(scene))
    ):
        return _approved(gate, on_this_plan[-1], bound)

    known = baselines(gate, scene)
    changes = amendments(gate, scene) if known else []
    approval = known[0] if known and known[0].kind == APPROVAL else None
    if approval and not changes and not rejection and decisions[-1].kind == APPROVAL:
        return _approved(gate, approval, bound)
    theirs = gate.foreign if not decisions and scene.trusts_other_tools else None
    if theirs and theirs.passed and not changes:
        return GateStatus(gate, PASSED, f"approved in {theirs.tool}: {one_line(theirs.detail)}", bindings=bound)
    if not (changes or is_asked_for or decisions):
        return None

    what = some([amendment.summary(mission.id) for amendment in changes], 2)
    if rejection:
        state, reason = FAILED, f"{rejection.who} rejected it: {one_line(rejection.data['reason'])}"
    elif approval and changes:
        state, reason = STALE, f"{what} since its approval"
    elif theirs and not theirs.passed:
        state, reason = STALE, f"it was edited since its approval in {theirs.tool}"
    elif changes:
        state, reason = PENDING, f"{what} {'on this branch' if audit else 'after work started'}"
    else:
        state, reason = PENDING, "not approved yet"
    if not on_this_plan and scene.ledger.entries(gate.id, APPROVAL, bound_to=bound):
        reason += f"; {lacking_signatures(scene)}"
    if lacks := mission.notes.get("lacks"):
        reason, why = f"a planned change needs {' and '.join(lacks)}", f"gatedeck why {shell_word(gate.id)}"
        return GateStatus(gate, PENDING, reason, AGENT, why, bindings=bound)
    files = {amendment.protected_path or scene.owner(amendment.owner).file: None for amendment in changes}
    holds = _held_up(changes, scene) if approval or not is_asked_for else None
    remedy = f"gatedeck approve {shell_word(mission.id)}" + (f" --base {audit.commit[:12]}" if audit else "")
    return GateStatus(gate, state, reason, HUMAN, remedy, list(files), bound, rejection or approval, holds=holds)


def _approved(gate: Gate, approval: Record, bindings: Sequence[str]) -> GateStatus:
    why = f": {one_line(approval.data['reason'])}" if approval.data["reason"] else ""
    return GateStatus(gate, PASSED, f"{approval.who} approved it{why}", bindings=bindings, record=approval)
