"""Tracks the sessions of agents, from what their hooks have reported."""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager

from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import (
    GONE,
    HELD,
    WORKING,
    Session,
    SessionLocation,
    StartingTree,
)
from gatedeck.domain.model.paths import AGENTS
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.pids import is_running, pid_space
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.vendors.registry import vendor_named

# A working agent whose process cannot be seen from here counts as dead after this long without a hook.
_LONGEST_SILENCE_SECONDS = 1800


def has_died(session: Session) -> bool:
    if session.pid_space not in (0, pid_space()):
        return session.state in (WORKING, HELD) and time.time() - session.seen > _LONGEST_SILENCE_SECONDS
    return session.is_pid_sure and not is_running(session.pid)


SESSIONS = JsonStore("session", Session)
STARTING_TREES = JsonStore("outset", StartingTree)


def lock_sessions(storage: Storage) -> AbstractContextManager[None]:
    return lock_folder(os.path.dirname(storage.prepare(f"{AGENTS}/lock")))


def session_called(storage: Storage, name: str) -> Session | None:
    """Finds a session by its own id, or by the id of one of its subagents."""
    return SESSIONS.get(storage, name) or next((one for one in SESSIONS.all(storage) if name in one.subagents), None)


def with_departures(sessions: Iterable[Session], closed_panes: Collection[tuple[str, str]] = ()) -> list[Session]:
    """Marks as gone each session whose process or pane has ended, or whose pane a later session has taken."""
    known = list(sessions)

    def has_left(session: Session) -> bool:
        return (
            has_died(session)
            or (session.socket, session.pane) in closed_panes
            or any(session.gives_way_to(other) and other.seen > session.seen for other in known)
        )

    sessions_now = []
    for session in known:
        if has_left(session):
            session = session.becomes(GONE, session.seen, gates=session.gates)
        sessions_now.append(session)
    return sessions_now


def present(storage: Storage) -> list[Session]:
    return [session for session in with_departures(SESSIONS.all(storage)) if session.state != GONE]


def is_located_at(location: SessionLocation, session: Session, present_sessions: Iterable[Session]) -> bool:
    """Tells whether a location is the session's, by the session's id or by its pane.

    The pane counts because a session that was cleared or restarted carries on there under a new id.
    """
    if location.session == session.id:
        return True
    return session.shares_pane(location) and all(other.id != location.session for other in present_sessions)


def location_of(actor: Actor, storage: Storage) -> SessionLocation:
    """Gives an actor's location.

    Some agents' shells do not name their session. It is then taken to be the one that last called gatedeck.
    """
    named = filter(None, (SESSIONS.get(storage, one) for one in actor.sessions))
    if known := max(named, key=lambda session: session.called, default=None):
        # Its hooks know better whether the pane that its shell names is its own.
        return SessionLocation(known.id, known.socket, known.pane)
    is_named = actor.location.session and not vendor_named(actor.agent).has_unreported_sessions
    if is_named or actor.location.pane or not actor.agent:
        return actor.location
    callers = [session for session in present(storage) if session.agent == actor.agent and session.called]
    if not callers:
        return SessionLocation(actor.location.session)
    last_caller = max(callers, key=lambda session: (session.called, session.id))
    return SessionLocation(last_caller.id)
