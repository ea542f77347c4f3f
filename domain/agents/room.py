"""Combines all worktrees: each piece of work as it stands where it was claimed, and the agents that work on it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.agents.claims import CLAIMS
from gatedeck.domain.agents.pause import Pause, pause_of
from gatedeck.domain.agents.sessions import SESSIONS
from gatedeck.domain.agents.states import agents_in
from gatedeck.domain.agents.summaries import running_autopilots
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import GONE, Agent
from gatedeck.domain.model.board import (
    FINISHED,
    Board,
    GateStatus,
    MissionStatus,
    SubStatus,
    needs_human,
)
from gatedeck.domain.model.launching.autopilot import Summary
from gatedeck.domain.model.paths import AGENTS
from gatedeck.domain.workspace import Workspace


class Room(NamedTuple):
    """Every worktree's evaluation, with its agents.

    `evaluations` is keyed by worktree, with this one first. `board` is only for display: `is_done` is the verdict.
    """

    evaluations: Mapping[str, Evaluation]
    board: Board
    agents: Sequence[Agent]
    pause: Pause | None
    autopilots: Sequence[Summary] = ()

    @property
    def home(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    @property
    def is_done(self) -> bool:
        """Tells whether both this worktree's board and the combined board are done."""
        return self.home.board.done and self.board.done


def _is_there(unit: MissionStatus | SubStatus, there: Evaluation, claim_notes: Mapping[str, str]) -> bool:
    """Whether the work was claimed in that worktree, or is a mission that has its own branch there."""
    if isinstance(unit, MissionStatus) and there.checkout.isolated_work == unit.id:
        return True
    if unit.id not in claim_notes:
        return False
    claim = there.context(unit.owner).work_state(unit.id).claim
    return claim is not None and claim.id == claim_notes[unit.id]


def _work_there(home: Evaluation, root: str, there: Evaluation) -> Iterator[MissionStatus | SubStatus]:
    """Finds the work that is being done in another worktree, unless it is finished in this one."""
    known = {unit.id: unit for mission in home.board.missions for unit in mission.with_subs}
    notes = {note.subject: note.record for note in CLAIMS.all(there.checkout.storage)}
    for mission in there.open_missions:
        for unit in mission.with_subs:
            is_finished_here = unit.id in known and known[unit.id].state in FINISHED
            if _is_there(unit, there, notes) and not is_finished_here:
                reason = f"on {there.board.branch or root}"
                if unit.state in FINISHED:
                    reason += "; not merged"
                if unit.reason:
                    reason += f"; {unit.reason}"
                yield unit._replace(worktree=root, reason=reason)


def _in_worktree(root: str, status: GateStatus) -> GateStatus:
    step = status.step._replace(folder=root) if status.step else None
    return status._replace(worktree=root, step=step)


def _is_asked_there(status: GateStatus, there: Evaluation) -> bool:
    """Whether a gate that belongs to none of that worktree's work still asks a human about it."""
    if status.traits.guards_definitions:
        return True
    return bool(there.checkout.isolated_work) and status.gate.owner == there.project.id and needs_human(status)


def _combined_board(home: Evaluation, others: Mapping[str, Evaluation]) -> Board:
    missions = {status.id: status for status in home.board.missions}
    gates = {status.id: status for status in home.board.gates}
    extra: dict[object, GateStatus] = {}
    # A mission's own worktree comes first, so that each part that is worked on elsewhere replaces its view of that.
    for root, there in sorted(others.items(), key=lambda pair: pair[1].checkout.isolated_work not in missions):
        awaited = {gate for session in SESSIONS.all(there.checkout.storage) for gate in session.gates}
        owners = set()
        for unit in _work_there(home, root, there):
            mission_id = there.context(unit.owner).mission.id
            if isinstance(unit, MissionStatus):
                subs = [sub._replace(worktree=root) for sub in unit.sub_missions]
                missions[unit.id] = unit._replace(sub_missions=subs)
                owners |= {unit.id, *(sub.id for sub in subs)}
            elif mission := missions.get(mission_id):
                by_id = {sub.id: sub for sub in mission.sub_missions} | {unit.id: unit}
                missions[mission_id] = mission._replace(sub_missions=list(by_id.values()))
                owners.add(unit.id)
        gates = {key: status for key, status in gates.items() if status.gate.owner not in owners}
        for status in there.board.gates:
            same = gates.get(status.id)
            is_alike = same and (same.state, same.bindings) == (status.state, status.bindings)
            if status.gate.owner in owners:
                gates[status.id] = _in_worktree(root, status)
            elif not (status.met() or is_alike) and (status.id in awaited or _is_asked_there(status, there)):
                extra.setdefault((status.id, status.state, *status.bindings), _in_worktree(root, status))
    return home.board._replace(missions=list(missions.values()), gates=[*gates.values(), *extra.values()])


def look_around(
    workspace: Workspace, closed_panes: Collection[tuple[str, str]] = (), unchanged: Mapping[str, Evaluation] = {}
) -> Room:
    """Evaluates this worktree, and each other one in which work was claimed or an agent was seen."""
    home = workspace.evaluate()
    others = {}
    for worktree in home.inputs.elsewhere:
        storage = worktree.storage
        if not storage.names(AGENTS):
            continue
        # A worktree can be removed at any moment.
        with suppress(GatedeckError, OSError):
            others[storage.root] = (
                unchanged.get(storage.root) or Workspace(storage.root, is_other_worktree=True).evaluate()
            )
    evaluations = {workspace.root: home, **others}
    agents = sorted(
        agents_in(evaluations, closed_panes), key=lambda agent: (agent.session.state == GONE, agent.session.began)
    )
    board = _combined_board(home, others) if others else home.board
    return Room(
        evaluations,
        board.with_conflicts(home.conflicts),
        agents,
        pause_of(workspace, home),
        running_autopilots(workspace.git),
    )
