"""Combines all worktrees: each piece of work as it stands where it was claimed, and the agents that work on it."""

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

# How long an agent stays listed after it is gone.
_LINGER_SECONDS = 600
# The same, for an agent that left gates unmet.
_ABANDONED_SECONDS = 86400


class Room(NamedTuple):
    """Every worktree's evaluation, with its agents.

    `evaluations` is keyed by worktree, with this one first. `board` is only for display: `is_done` is the verdict.
    """

    evaluations: Mapping[str, Evaluation]
    board: Board
    agents: Sequence[Agent]
    pause: Pause | None

    @property
    def home(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    @property
    def is_done(self) -> bool:
        """Tells whether both this worktree's board and the combined board are done."""
        return self.home.board.done and self.board.done


def _updated_session(session: Session, evaluation: Evaluation, questions: Sequence[Question]) -> Session:
    """Updates a session's state. What it waited for, or gave up on, may have been settled since its last hook."""
    unanswered = [question for question in questions if not question.answer]
    if session.state != GONE and unanswered:
        return session.becomes(WAITING, unanswered[0].time, f"it asks: {unanswered[0].text}")
    if session.state == IDLE and questions:
        return session._replace(note="answered; it hears that when it is next prompted")
    if not session.gates:
        return session._replace(gates=[])
    unmet = {status.id for status in evaluation.board.unmet}
    if session.state in (WAITING, GAVE_UP, HELD) and unmet.isdisjoint(session.gates):
        state = WORKING if session.state == HELD else IDLE
        return session._replace(state=state, note="its gates are met now", gates=())
    ended = [status.id for status in evaluation.board.unmet if status.id in session.gates and status.state != RUNNING]
    if session.state == IDLE and ended:
        return session._replace(state=GAVE_UP, note=f"it stopped before {join_first(ended)} had ended", gates=ended)
    return session._replace(gates=[gate for gate in session.gates if gate in unmet])


def _has_changes(evaluation: Evaluation, claim: Claim) -> bool:
    context = evaluation.context(claim.owner)
    return not context.work_state(claim.owner.id).damage and bool(context.changes.files(claim.owner.id))


def _agents(evaluations: Mapping[str, Evaluation], closed_panes: Collection[tuple[str, str]]) -> Iterator[Agent]:
    found = [(s, root) for root, evaluation in evaluations.items() for s in SESSIONS.all(evaluation.checkout.storage)]
    # A session that moved is where it was last seen.
    latest = {session.id: (session, root) for session, root in sorted(found, key=lambda pair: pair[0].seen)}
    sessions = with_departures((session for session, _ in latest.values()), closed_panes)
    for root, evaluation in evaluations.items():
        here = [session for session in sessions if latest[session.id][1] == root]
        if not here:
            continue
        storage = evaluation.checkout.storage
        claims = claims_here(CLAIMS.all(storage), open_missions(evaluation), evaluation.ledger)
        present_sessions = [session for session in here if session.state != GONE]
        for session in sorted(here, key=lambda one: (one.state == GONE, -one.seen)):
            own = claims_of(session, present_sessions or [session], claims)
            claims = [claim for claim in claims if claim not in own]
            questions = []
            if session in present_sessions:
                questions = questions_of(session, present_sessions, QUESTIONS.all(storage))
            session = _updated_session(session, evaluation, questions)
            listed_seconds = _ABANDONED_SECONDS if session.gates else _LINGER_SECONDS
            if session.state != GONE or own or time.time() - session.seen < listed_seconds:
                begun = [claim.owner.id for claim in own if session.state == IDLE and _has_changes(evaluation, claim)]
                yield Agent(session, root, evaluation.board.branch, [claim.owner.id for claim in own], questions, begun)


def _claimed_there(home: Evaluation, root: str, there: Evaluation) -> Iterator[MissionStatus | SubStatus]:
    """Finds the work that was claimed in another worktree, unless it is finished in this one."""
    known = {unit.id: unit for mission in home.board.missions for unit in mission.with_subs}
    notes = {note.subject: note.record for note in CLAIMS.all(there.checkout.storage)}
    for mission in there.board.missions:
        for unit in mission.with_subs:
            if unit.id not in notes:
                continue
            claim = there.context(mission.mission).work_state(unit.id).claim
            is_finished_here = unit.id in known and known[unit.id].state in FINISHED
            if claim and claim.id == notes[unit.id] and not is_finished_here and mission.state != CLOSED:
                reason = f"on {there.board.branch or root}"
                if unit.state in FINISHED:
                    reason += "; not merged"
                if unit.reason:
                    reason += f"; {unit.reason}"
                yield unit._replace(worktree=root, reason=reason)


def _in_worktree(root: str, status: GateStatus) -> GateStatus:
    step = status.step._replace(folder=root) if status.step else None
    return status._replace(worktree=root, step=step)


def _combined_board(home: Evaluation, others: Mapping[str, Evaluation]) -> Board:
    missions = {status.id: status for status in home.board.missions}
    gates = {status.id: status for status in home.board.gates}
    extra: dict[object, GateStatus] = {}
    for root, there in others.items():
        awaited = {gate for session in SESSIONS.all(there.checkout.storage) for gate in session.gates}
        owners = set()
        for unit in _claimed_there(home, root, there):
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
            elif not (status.met() or is_alike) and (status.id in awaited or status.traits.guards_definitions):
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
        _agents(evaluations, closed_panes), key=lambda agent: (agent.session.state == GONE, agent.session.began)
    )
    board = _combined_board(home, others) if others else home.board
    return Room(evaluations, board.with_conflicts(home.conflicts), agents, pause_of(workspace, home))
