"""Every worktree at once: each piece of work as it stands where it is held, and the agents that are at it."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.agents.claims import CLAIMS, Claim, claims_here, claims_of
from gatedeck.domain.agents.edit_policy import open_missions
from gatedeck.domain.agents.messages import QUESTIONS, questions_of
from gatedeck.domain.agents.pause import Pause, pause_of
from gatedeck.domain.agents.sessions import SESSIONS, with_departures
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import GAVE_UP, GONE, HELD, IDLE, WAITING, WORKING, Agent, Question, Session
from gatedeck.domain.model.board import CLOSED, FINISHED, RUNNING, Board, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.paths import AGENTS
from gatedeck.domain.text import join_first
from gatedeck.domain.workspace import Workspace

# How long an agent is still listed once it is gone: if it left nothing unmet, and if it did.
_LINGER_SECONDS, _ABANDONED_SECONDS = 600, 86400


class Room(NamedTuple):
    """`evaluations` are by worktree, this one first. `board` is only to be shown: `is_done` is the verdict."""

    evaluations: Mapping[str, Evaluation]
    board: Board
    agents: Sequence[Agent]
    pause: Pause | None

    @property
    def home(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    @property
    def is_done(self) -> bool:
        """Both in this worktree and in all that is on show."""
        return self.home.board.done and self.board.done


def _as_it_stands(session: Session, evaluation: Evaluation, questions: Sequence[Question]) -> Session:
    """What it waited for, or gave up on, may have been settled since its last hook."""
    if session.state != GONE and (asked := next((one for one in questions if not one.answer), None)):
        return session.becomes(WAITING, asked.time, f"it asks: {asked.text}")
    if session.state == IDLE and questions:
        return session._replace(note="answered; it hears that when it is next prompted")
    unmet = {status.id for status in evaluation.board.unmet} if session.gates else set()
    if session.state in (WAITING, GAVE_UP, HELD) and session.gates and unmet.isdisjoint(session.gates):
        return session._replace(
            state=WORKING if session.state == HELD else IDLE, note="its gates are met now", gates=()
        )
    ended = [s.id for s in evaluation.board.unmet if s.id in session.gates and s.state != RUNNING] if unmet else []
    if session.state == IDLE and ended:
        return session._replace(state=GAVE_UP, note=f"it stopped before {join_first(ended)} had ended", gates=ended)
    return session._replace(gates=[gate for gate in session.gates if gate in unmet])


def _has_changes(evaluation: Evaluation, claim: Claim) -> bool:
    context = evaluation.context(claim.owner)
    return not context.work_state(claim.owner.id).damage and bool(context.source_changes(claim.owner.id))


def _agents(evaluations: Mapping[str, Evaluation], closed_panes: Collection[tuple[str, str]]) -> Iterator[Agent]:
    found = [(s, root) for root, evaluation in evaluations.items() for s in SESSIONS.all(evaluation.checkout.storage)]
    # A session that moved is where it was last seen.
    latest = {session.id: (session, root) for session, root in sorted(found, key=lambda pair: pair[0].seen)}
    sessions = with_departures((session for session, _ in latest.values()), closed_panes)
    for root, evaluation in evaluations.items():
        storage, here = evaluation.checkout.storage, [one for one in sessions if latest[one.id][1] == root]
        claims = claims_here(CLAIMS.all(storage), open_missions(evaluation), evaluation.ledger) if here else []
        present_sessions = [session for session in here if session.state != GONE]
        for session in sorted(here, key=lambda one: (one.state == GONE, -one.seen)):
            own = claims_of(session, present_sessions or [session], claims)
            claims = [claim for claim in claims if claim not in own]
            questions = (
                questions_of(session, present_sessions, QUESTIONS.all(storage)) if session in present_sessions else []
            )
            session = _as_it_stands(session, evaluation, questions)
            lingers = _ABANDONED_SECONDS if session.gates else _LINGER_SECONDS
            if session.state != GONE or own or time.time() - session.seen < lingers:
                begun = [claim.owner.id for claim in own if session.state == IDLE and _has_changes(evaluation, claim)]
                yield Agent(session, root, evaluation.board.branch, [claim.owner.id for claim in own], questions, begun)


def _held_there(home: Evaluation, root: str, there: Evaluation) -> Iterator[MissionStatus | SubStatus]:
    """The work that was claimed in that worktree, unless it has come home."""
    known = {unit.id: unit for mission in home.board.missions for unit in mission.with_subs}
    notes = {note.subject: note.record for note in CLAIMS.all(there.checkout.storage)}
    for mission in there.board.missions:
        for unit in mission.with_subs:
            claim = there.context(mission.mission).work_state(unit.id).claim if unit.id in notes else None
            is_home = unit.id in known and known[unit.id].state in FINISHED
            if claim and claim.id == notes[unit.id] and not is_home and mission.state != CLOSED:
                where = f"on {there.board.branch or root}" + ("; not merged" if unit.state in FINISHED else "")
                yield unit._replace(worktree=root, reason="; ".join(filter(None, (where, unit.reason))))


def _standing_in(root: str, status: GateStatus) -> GateStatus:
    return status._replace(worktree=root, step=status.step._replace(folder=root) if status.step else None)


def _overlaid(home: Evaluation, others: Mapping[str, Evaluation]) -> Board:
    missions = {status.id: status for status in home.board.missions}
    gates = {status.id: status for status in home.board.gates}
    extra: dict[object, GateStatus] = {}
    for root, there in others.items():
        awaited = {gate for session in SESSIONS.all(there.checkout.storage) for gate in session.gates}
        owners = set()
        for unit in _held_there(home, root, there):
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
                gates[status.id] = _standing_in(root, status)
            elif not (status.met() or is_alike) and (status.id in awaited or status.traits.guards_definitions):
                extra.setdefault((status.id, status.state, *status.bindings), _standing_in(root, status))
    return home.board._replace(missions=list(missions.values()), gates=[*gates.values(), *extra.values()])


def look_around(
    workspace: Workspace, closed_panes: Collection[tuple[str, str]] = (), unchanged: Mapping[str, Evaluation] = {}
) -> Room:
    """Of the other worktrees, only those count in which work was claimed or an agent was seen."""
    home, others = workspace.evaluate(), {}
    for storage in (worktree.storage for worktree in home.inputs.elsewhere if worktree.storage.names(AGENTS)):
        # A worktree can be removed at any moment.
        with suppress(GatedeckError, OSError):
            others[storage.root] = (
                unchanged.get(storage.root) or Workspace(storage.root, is_other_worktree=True).evaluate()
            )
    evaluations = {workspace.root: home, **others}
    agents = sorted(
        _agents(evaluations, closed_panes), key=lambda agent: (agent.session.state == GONE, agent.session.began)
    )
    return Room(evaluations, _overlaid(home, others) if others else home.board, agents, pause_of(workspace, home))
