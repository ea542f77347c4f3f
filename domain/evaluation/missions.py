"""Judges one mission: each gate by its kind, and from those the state of each piece of work."""

from collections.abc import Sequence

from gatedeck.domain.gates.registry import kind_of, status_of
from gatedeck.domain.ledger.work_state import WorkState
from gatedeck.domain.model.board import (
    ACCEPTED_RISK,
    ACTIVE,
    BLOCKED,
    CLOSED,
    DONE,
    FAILED,
    FINISHED,
    READY,
    GateStatus,
    MissionStatus,
    SubStatus,
)
from gatedeck.domain.model.definitions import Gate, Mission, SubMission
from gatedeck.domain.model.records import BINDING_LENGTH, COMPLETION
from gatedeck.domain.text import join_first
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.notes import UNKNOWN
from gatedeck.domain.work.terms import stands_for_project


def judge_gates(gates: Sequence[Gate], context: MissionContext) -> list[GateStatus]:
    statuses = [status for gate in gates if (status := status_of(gate, context))]
    for status in statuses:
        context.statuses[status.id] = status
    return statuses


def judge_integrity(
    project: MissionContext, others: Sequence[GateStatus], *, has_open_mission: bool
) -> list[GateStatus]:
    """Judges the integrity gate, where there are checks and a change that could bend them."""
    inputs = project.inputs
    has_no_change = inputs.base.changes is not None and not inputs.changed_files
    # Before the first commit, there is nothing to compare with.
    if has_no_change or not project.tree.head or not any(status.gate.command for status in others):
        return []
    from gatedeck.domain.gates import integrity

    if not (any(map(integrity.is_a_check, others)) and integrity.has_something_to_judge(project)):
        return []
    project.passed_checks = [status.gate.digest for status in integrity.passed_checks(others)]
    is_local = bool(project.mission.notes.format) or not has_open_mission
    return judge_gates([integrity.integrity_gate(project.mission, is_local=is_local)], project)


def fenced_content(context: MissionContext) -> str:
    """Digests the files inside the mission's fence, or gives "" if it has no fence."""
    fence = context.mission.fence
    if not fence:
        return ""
    return context.tree.fingerprint(context.checkout.scope(fence)).digest[:BINDING_LENGTH]


def _only_humans_worked_elsewhere(context: MissionContext) -> bool:
    """Tells whether a closed mission's fenced files are as at completion, with no unfinished work elsewhere."""
    inputs = context.inputs
    completion = context.work_state(context.mission.id).completion
    if not completion:
        return False
    recorded = completion.data_of(COMPLETION).get("fenced_content")
    if not recorded or recorded != fenced_content(context) or inputs.notes is None:
        return False
    work = inputs.notes.work
    is_unfinished = work.activity != UNKNOWN or work.uncommitted or not context.checkout.target.is_checked_out
    return not (inputs.changed_files and is_unfinished)


def lasting_checks(mission: Mission) -> list[Gate]:
    """Gives the commands of a closed `mission.yaml`. They are the project's checks if there is no project file."""
    checks = (gate for gate in mission.all_gates() if gate.command and not kind_of(gate).traits.has_value)
    return [gate._replace(notes=gate.notes._replace(is_project_check=True)) for gate in checks]


def _judge_closed(context: MissionContext) -> list[GateStatus]:
    if not stands_for_project(context.mission, context.inputs.definitions) or _only_humans_worked_elsewhere(context):
        return []
    return judge_gates(lasting_checks(context.mission), context)


def judge_mission(context: MissionContext) -> tuple[MissionStatus, list[GateStatus]]:
    mission = context.mission
    work_state = context.work_state(mission.id)
    if outcome := context.inputs.closing_outcome(mission):
        return MissionStatus(mission, CLOSED, reason=outcome), _judge_closed(context)

    subs: dict[str, SubStatus] = {}
    sub_gates: list[GateStatus] = []
    for sub in mission.sub_missions:
        waits_for = [other for other in sub.depends_on if other not in subs or subs[other].state not in FINISHED]
        if waits_for and not context.work_state(sub.id).done:
            context.blocked.add(sub.id)
        gates = judge_gates(sub.gates, context)
        subs[sub.id] = _judge_sub(sub, context, gates, waits_for)
        sub_gates += gates
    gates = [*judge_gates(mission.gates, context), *sub_gates]
    if not mission.terms and all(status.met() for status in gates):
        return MissionStatus(mission, CLOSED, reason="abandoned"), []

    state = _finished_state(work_state, gates)
    if state and all(sub.state in FINISHED for sub in subs.values()):
        recheck = not work_state.completion or not all(status.met() for status in gates)
        return MissionStatus(mission, state, recheck, list(subs.values())), gates
    begun = work_state.claim or work_state.done or any(sub.state not in (READY, BLOCKED) for sub in subs.values())
    return MissionStatus(mission, ACTIVE if begun else READY, False, list(subs.values()), work_state.claim), gates


def _finished_state(work_state: WorkState, gates: Sequence[GateStatus]) -> str | None:
    if not work_state.done or any(status.state == FAILED and status.record for status in gates):
        return None
    risky = work_state.completion and work_state.completion.risks
    if risky or any(status.state == ACCEPTED_RISK for status in gates):
        return ACCEPTED_RISK
    return DONE


def _judge_sub(
    sub: SubMission, context: MissionContext, gates: Sequence[GateStatus], waits_for: Sequence[str]
) -> SubStatus:
    work_state = context.work_state(sub.id)
    if state := _finished_state(work_state, gates):
        if work_state.completion and context.work_is_absent(sub.id):
            where = work_state.completion.branch or "another checkout"
            return SubStatus(sub, ACTIVE, reason=f"completed on {where}, but this tree does not hold that work")
        if not work_state.completion:
            return SubStatus(sub, state, True, f"passed in {sub.external.tool}" if sub.external else "")
        note = "" if work_state.completion.changes else "it changed no file"
        return SubStatus(sub, state, not all(status.met() for status in gates), note)

    if waits_for:
        prefix = f"{context.mission.id}/"
        reason = f"by {join_first([other.removeprefix(prefix) for other in waits_for])}"
        branches = {context.work_state(other).completed_on for other in waits_for if other in context.subs} - {""}
        if branches:
            reason += f"; merge {join_first(sorted(branches))}"
        return SubStatus(sub, BLOCKED, False, reason, waits_for, work_state.claim)
    if work_state.completed_on:
        return SubStatus(sub, ACTIVE, reason=f"done on {work_state.completed_on}; merge it", claim=work_state.claim)
    reason = ""
    if work_state.reopened or work_state.done:
        reason = "reopened by a failure"
    if sub.external and not sub.external.passed and not work_state.claims:
        return SubStatus(sub, ACTIVE, reason=f"{sub.external.detail} in {sub.external.tool}")
    return SubStatus(sub, ACTIVE if work_state.claim else READY, reason=reason, claim=work_state.claim)
