"""Works out how each agent stands now, from what its hooks last reported and from the gates of its work."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from gatedeck.domain.agents.claims import CLAIMS, Claim, claims_here, claims_of
from gatedeck.domain.agents.conflicts import has_markers
from gatedeck.domain.agents.edit_policy import open_missions
from gatedeck.domain.agents.launches import LaunchFiles, autopilot_lock
from gatedeck.domain.agents.messages import QUESTIONS, questions_of
from gatedeck.domain.agents.session_context import SessionContext
from gatedeck.domain.agents.sessions import SESSIONS, with_departures
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import (
    DONE,
    GAVE_UP,
    GONE,
    HELD,
    IDLE,
    IN_PLAN_MODE,
    INTERRUPTED,
    WAITING,
    WORKING,
    Agent,
    Question,
    Session,
)
from gatedeck.domain.model.board import RUNNING, needs_human
from gatedeck.domain.model.launching.launch import LAUNCHED, Launch
from gatedeck.domain.system.run_locks import is_locked
from gatedeck.domain.text import join_first
from gatedeck.domain.workspace import Workspace

# How long an agent stays listed after it is gone.
_LINGER_SECONDS = 600
# The same, for an agent that left gates unmet.
_ABANDONED_SECONDS = 86400


def has_changes(evaluation: Evaluation, owner_id: str) -> bool:
    context = evaluation.context(evaluation.owner(owner_id))
    return not context.work_state(owner_id).damage and bool(context.changes.files(owner_id))


def is_completed_as_it_is(evaluation: Evaluation, owner_id: str) -> bool:
    """Whether the work is completed, and has not been edited since."""
    context = evaluation.context(evaluation.owner(owner_id))
    completion = context.work_state(owner_id).completion
    if completion is None:
        return False
    files = context.changes.files(owner_id) or {}
    return all(path in completion.changes and completion.changes[path][1] == new for path, (_, new) in files.items())


def _waiting_for(session: Session, gate_ids: Sequence[str]) -> Session:
    return session._replace(state=WAITING, note=f"for {join_first(gate_ids)}", gates=gate_ids)


def _with_current_gates(session: Session, evaluation: Evaluation) -> Session:
    """What it waited for, or gave up on, may have been settled since its last hook."""
    if not session.gates:
        return session._replace(gates=[])
    unmet = [status for status in evaluation.board.unmet if status.id in session.gates]
    if session.state in (WAITING, GAVE_UP, HELD) and not unmet:
        state = WORKING if session.state == HELD else IDLE
        return session._replace(state=state, note="its gates are met now", gates=())
    if session.state in (IDLE, GAVE_UP) and unmet and all(map(needs_human, unmet)):
        return _waiting_for(session, [status.id for status in unmet])
    ended = [status.id for status in unmet if status.state != RUNNING]
    if session.state == IDLE and ended:
        return session._replace(state=GAVE_UP, note=f"it stopped before {join_first(ended)} had ended", gates=ended)
    return session._replace(gates=[status.id for status in unmet])


def _current_session(
    session: Session, evaluation: Evaluation, questions: Sequence[Question], own: Sequence[Claim]
) -> Session:
    unanswered = [question for question in questions if not question.answer]
    if session.state != GONE and unanswered:
        return session.becomes(WAITING, unanswered[0].time, f"it asks: {unanswered[0].wording}")
    if session.state == IDLE and questions:
        return session._replace(note="answered")
    session = _with_current_gates(session, evaluation)
    plans = (evaluation.blocking_plan(claim.owner) for claim in own if session.state == IDLE)
    if awaited := [plan.id for plan in plans if plan and needs_human(plan)]:
        return _waiting_for(session, awaited)
    return session


def _with_its_process(session: Session, launch: Launch, is_running: bool) -> Session:
    """A launched agent is never gone: a message starts its program again."""
    if session.state == GONE:
        session = session._replace(state=IDLE)
    if not is_running:
        if session.is_at_work:
            return session._replace(state=GAVE_UP, note="its process was killed", gates=())
        return session
    if launch.settings.headless and not session.is_at_work:
        return session._replace(state=WORKING, note="its turn is ending", gates=())
    if launch.lacks_hooks and session.state == WORKING and not session.reported_id:
        return session._replace(note="none of its hooks has run, so nothing holds it; the gates judge its work later")
    return session


def _with_its_result(session: Session, launch: Launch, evaluation: Evaluation) -> Session:
    """Says what came of a launched agent's turn. Only the gates can call it done."""
    owner = evaluation.owner(launch.work)
    has_crashed = session.state == GAVE_UP and not session.gates
    is_cut_short = has_crashed or session.note in (INTERRUPTED, IN_PLAN_MODE)
    if not (session.state == IDLE or has_crashed) or (is_cut_short and not is_completed_as_it_is(evaluation, owner.id)):
        return session
    if launch.is_merged:
        return session._replace(state=DONE, note="its work is merged")
    if marked := [path for path in launch.conflicts if has_markers(f"{evaluation.checkout.git.top}/{path}")]:
        return session._replace(note=f"conflict markers are left in {join_first(marked)}")
    board = evaluation.narrowed(owner)
    if not has_changes(evaluation, owner.id):
        return session._replace(note=launch.denial if launch.denied else "it has changed nothing")
    if board.done:
        return session._replace(state=DONE, note="none of its hooks ran" if launch.lacks_hooks else "")
    unmet = [status.id for status in board.unmet]
    if unmet and all(map(needs_human, board.unmet)):
        return _waiting_for(session, unmet)
    return session._replace(note=f"{join_first(unmet)} unmet" if unmet else str(board.errors[0]), gates=unmet)


def _agents_of_worktree(root: str, evaluation: Evaluation, sessions: Sequence[Session]) -> Iterator[Agent]:
    storage, git = evaluation.checkout.storage, evaluation.checkout.git
    files = LaunchFiles(git)
    launch = files.read()
    is_running = launch is not None and files.is_running
    # The runner records the end of a turn before it ends, so the session is read after the runner's lock.
    if launch and (launched := SESSIONS.get(storage, launch.id)):
        # And its next turn may have begun in between.
        is_running = is_running or (launched.is_at_work and files.is_running)
        sessions = [_with_its_process(launched, launch, is_running), *sessions]
    claims = claims_here(CLAIMS.all(storage), open_missions(evaluation), evaluation.ledger)
    present = [session for session in sessions if session.state != GONE]
    for stored in sorted(sessions, key=lambda one: (one.state == GONE, -one.seen)):
        own = claims_of(stored, present or [stored], claims)
        claims = [claim for claim in claims if claim not in own]
        questions = questions_of(stored, present, QUESTIONS.all(storage)) if stored in present else []
        session = _current_session(stored, evaluation, questions, own)
        listed_seconds = _ABANDONED_SECONDS if session.gates else _LINGER_SECONDS
        if session.state == GONE and not own and time.time() - session.seen > listed_seconds:
            continue
        news = SessionContext(Workspace(root), stored, evaluation).unheard_news()
        begun = [one.owner.id for one in own if session.state == IDLE and has_changes(evaluation, one.owner.id)]
        agent = Agent(session, root, evaluation.board.branch, [claim.owner.id for claim in own], questions, begun)
        agent = agent._replace(undelivered=[one.text for one in news])
        if launch and launch.id == session.id:
            # Its work may have been taken out of the plan.
            with suppress(GatedeckError):
                agent = agent._replace(session=session if news else _with_its_result(session, launch, evaluation))
            has_autopilot = bool(launch.autopilot) and is_locked(autopilot_lock(git, launch.autopilot))
            agent = agent._replace(launch=launch, is_running=is_running, has_autopilot=has_autopilot)
        yield agent


def agents_in(evaluations: Mapping[str, Evaluation], closed_panes: Collection[tuple[str, str]] = ()) -> Iterator[Agent]:
    """`evaluations` are those of worktrees, by their roots."""
    found = [(s, root) for root, evaluation in evaluations.items() for s in SESSIONS.all(evaluation.checkout.storage)]
    # A session that moved is where it was last seen. A launched one stays in the worktree that was made for it.
    latest = {session.id: (session, root) for session, root in sorted(found, key=lambda pair: pair[0].seen)}
    sessions = with_departures((session for session, _ in latest.values()), closed_panes)
    for root, evaluation in evaluations.items():
        if any(where == root for _, where in found):
            here = [one for one in sessions if latest[one.id][1] == root and not one.id.startswith(LAUNCHED)]
            yield from _agents_of_worktree(root, evaluation, here)
