"""Judges one mission: each gate by its kind, and from those the state of each piece of work."""

from collections.abc import Callable, Sequence

from gatedeck.domain.gates.registry import status_of
from gatedeck.domain.ledger.work_state import Progress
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
from gatedeck.domain.model.definitions import Gate, Owner, SubMission
from gatedeck.domain.text import some
from gatedeck.domain.work.closing import ending
from gatedeck.domain.work.context import Scene

# Says, before a gate is judged, whether the caller will ask about it.
Focus = Callable[[Gate, Scene], bool]


def every_gate(gate: Gate, scene: Scene) -> bool:
    return True


def judge_gates(gates: Sequence[Gate], scene: Scene) -> list[GateStatus]:
    statuses = [status for gate in gates if (status := status_of(gate, scene))]
    for status in statuses:
        scene.statuses[status.id] = status
    return statuses


def _within(focus: Focus, scene: Scene) -> Callable[[Owner], Sequence[Gate]]:
    """Each owner's gates in the focus, and those that decide whether it is blocked, or the mission done."""
    mission, subs = scene.mission, scene.mission.sub_missions

    def is_done(owner: Owner) -> bool:
        return scene.progress(owner.id).done

    if focus is every_gate or not mission.terms or is_done(mission) or (subs and all(map(is_done, subs))):
        return lambda owner: owner.gates
    wanted = {gate.id for owner in mission.owners for gate in owner.gates if focus(gate, scene)}
    wanted |= {part for gate in mission.gates if gate.id in wanted for part in gate.spec.get("of", ())}
    asked_of = (sub for sub in subs if any(gate.id in wanted for gate in sub.gates))
    # Any one failure reopens finished work.
    whole = {one for sub in asked_of for one in (sub.id, *sub.depends_on) if scene.progress(one).done}
    return lambda owner: [gate for gate in owner.gates if owner.id in whole or gate.id in wanted]


def judge_mission(scene: Scene, focus: Focus) -> tuple[MissionStatus, list[GateStatus]]:
    mission = scene.mission
    progress = scene.progress(mission.id)
    if how := ending(mission, progress, scene.ledger, scene.facts):
        return MissionStatus(mission, CLOSED, reason=how), []

    gates_of = _within(focus, scene)
    subs: dict[str, SubStatus] = {}
    sub_gates: list[GateStatus] = []
    for sub in mission.sub_missions:
        waits_for = [other for other in sub.depends_on if other not in subs or subs[other].state not in FINISHED]
        if waits_for and not scene.progress(sub.id).done:
            scene.blocked.add(sub.id)
        gates = judge_gates(gates_of(sub), scene)
        subs[sub.id] = _judge_sub(sub, scene, gates, waits_for)
        sub_gates += gates
    gates = [*judge_gates(gates_of(mission), scene), *sub_gates]
    if not mission.terms and all(status.met() for status in gates):
        return MissionStatus(mission, CLOSED, reason="abandoned"), []

    if (state := _finished_state(progress, gates)) and all(sub.state in FINISHED for sub in subs.values()):
        recheck = not progress.completion or not all(status.met() for status in gates)
        return MissionStatus(mission, state, recheck, list(subs.values())), gates
    begun = progress.claim or progress.done or any(sub.state not in (READY, BLOCKED) for sub in subs.values())
    return MissionStatus(mission, ACTIVE if begun else READY, False, list(subs.values()), progress.claim), gates


def _finished_state(progress: Progress, gates: Sequence[GateStatus]) -> str | None:
    if not progress.done or any(status.state == FAILED and status.record for status in gates):
        return None
    risky = progress.completion and progress.completion.data["risks"]
    return ACCEPTED_RISK if risky or any(status.state == ACCEPTED_RISK for status in gates) else DONE


def _judge_sub(sub: SubMission, scene: Scene, gates: Sequence[GateStatus], waits_for: Sequence[str]) -> SubStatus:
    progress = scene.progress(sub.id)
    if state := _finished_state(progress, gates):
        if progress.completion and scene.work_is_absent(sub.id):
            where = progress.completion.data["branch"] or "another checkout"
            return SubStatus(sub, ACTIVE, reason=f"completed on {where}, but this tree does not hold that work")
        if not progress.completion:
            return SubStatus(sub, state, True, f"passed in {sub.foreign.tool}" if sub.foreign else "")
        note = "" if progress.completion.data["changes"] else "it changed no file"
        return SubStatus(sub, state, not all(status.met() for status in gates), note)

    if waits_for:
        prefix = f"{scene.mission.id}/"
        reason = f"by {some([other.removeprefix(prefix) for other in waits_for])}"
        branches = {scene.progress(other).completed_on for other in waits_for if other in scene.subs} - {""}
        reason += f"; merge {some(sorted(branches))}" if branches else ""
        return SubStatus(sub, BLOCKED, False, reason, waits_for, progress.claim)
    if progress.completed_on:
        return SubStatus(sub, ACTIVE, reason=f"done on {progress.completed_on}; merge it", claim=progress.claim)
    reason = "reopened by a failure" if progress.reopened or progress.done else ""
    if sub.foreign and not sub.foreign.passed and not progress.claims:
        return SubStatus(sub, ACTIVE, reason=f"{sub.foreign.detail} in {sub.foreign.tool}")
    return SubStatus(sub, ACTIVE if progress.claim else READY, reason=reason, claim=progress.claim)
