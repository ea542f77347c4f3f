"""One agent's session, as its hooks have told of it."""

import time
from collections.abc import Collection, Iterable

from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import (
    GONE,
    HELD,
    WORKING,
    Session,
    SessionLocation,
    StartingTree,
)
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.pids import is_running, pid_space
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.vendors.registry import vendor_named

# Of an agent at work whose process cannot be seen from here.
_LONGEST_SILENCE_SECONDS = 1800


def has_died(session: Session) -> bool:
    if session.pid_space not in (0, pid_space()):
        return session.state in (WORKING, HELD) and time.time() - session.seen > _LONGEST_SILENCE_SECONDS
    return session.is_pid_sure and not is_running(session.pid)


SESSIONS = JsonStore("session", Session)
STARTING_TREES = JsonStore("outset", StartingTree)


def session_called(storage: Storage, name: str) -> Session | None:
    """By its own id, or by that of one of its subagents."""
    return SESSIONS.get(storage, name) or next((one for one in SESSIONS.all(storage) if name in one.subagents), None)


def with_departures(sessions: Iterable[Session], closed_panes: Collection[tuple[str, str]] = ()) -> list[Session]:
    """Those are gone whose process or pane is, or whose pane a later session has."""
    known = list(sessions)

    def has_left(session: Session) -> bool:
        return (
            has_died(session)
            or (session.socket, session.pane) in closed_panes
            or any(session.gives_way_to(other) and other.seen > session.seen for other in known)
        )

    return [one.becomes(GONE, one.seen, gates=one.gates) if has_left(one) else one for one in known]


def present(storage: Storage) -> list[Session]:
    return [session for session in with_departures(SESSIONS.all(storage)) if session.state != GONE]


def is_located_at(location: SessionLocation, session: Session, present_sessions: Iterable[Session]) -> bool:
    """By its session's id; or by its pane, where a session that was cleared or begun anew carries on."""
    if location.session == session.id:
        return True
    return session.shares_pane(location) and all(other.id != location.session for other in present_sessions)


def location_of(actor: Actor, storage: Storage) -> SessionLocation:
    """Some agents' shells do not name their session. It is then the one that has just called gatedeck."""
    named = filter(None, (SESSIONS.get(storage, one) for one in actor.sessions))
    if known := max(named, key=lambda session: session.called, default=None):
        # Its hooks know better whether the pane that its shell names is its own.
        return SessionLocation(known.id, known.socket, known.pane)
    is_named = actor.location.session and not vendor_named(actor.agent).has_unreported_sessions
    if is_named or actor.location.pane or not actor.agent:
        return actor.location
    callers = (session for session in present(storage) if session.agent == actor.agent and session.called)
    return SessionLocation(
        max(((session.called, session.id) for session in callers), default=(0, actor.location.session))[1]
    )
