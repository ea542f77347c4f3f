"""Ties what an agent does through a command to the session that its hooks tell of."""

from ..actor import Actor
from ..records import Record
from ..seat import Seat
from ..storage import Storage
from .claims import CLAIMS, ClaimNote
from .sessions import SESSIONS, present


def seat_of(actor: Actor, storage: Storage) -> Seat:
    """Some agents' shells do not name their session. It is then the one that has just called gatedeck."""
    named = filter(None, (SESSIONS.get(storage, one) for one in actor.sessions))
    if known := max(named, key=lambda session: session.called, default=None):
        # Its hooks know better whether the pane that its shell names is its own.
        return Seat(known.id, known.socket, known.pane)
    # The shell of a Copilot subagent has an id that none of its hooks give.
    is_named = actor.seat.session and actor.agent != "copilot"
    if is_named or actor.seat.pane or not actor.agent:
        return actor.seat
    callers = (session for session in present(storage) if session.agent == actor.agent and session.called)
    return Seat(max(((session.called, session.id) for session in callers), default=(0, actor.seat.session))[1])


def note_claim(storage: Storage, start: Record, actor: Actor) -> Record:
    note = ClaimNote(
        start.subject, start.id, seat_of(actor, storage), actor.agent, not actor.is_human or actor.is_named
    )
    CLAIMS.put(storage, start.subject, note)
    return start
