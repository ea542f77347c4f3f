"""Finds the agent session that owns each claim in a checkout.

The ledger has the holder's name, but only this checkout knows the holder's location.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatedeck.domain.agents.sessions import is_located_at, location_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.ledger.work_state import read_work_state
from gatedeck.domain.model.agents import Session, SessionLocation
from gatedeck.domain.model.definitions import Mission, Owner
from gatedeck.domain.model.records import Record
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage


class ClaimNote(NamedTuple):
    subject: str
    record: str
    location: Sequence[str]
    agent: str
    # Whether it was made by an agent or in somebody's name. Any other claim is a human's own.
    is_delegated: bool


class Claim(NamedTuple):
    mission: Mission
    owner: Owner
    note: ClaimNote


CLAIMS = JsonStore("claim", ClaimNote, {"location": "seat"})


def claims_here(made: Iterable[ClaimNote], missions: Iterable[Mission], ledger: Ledger) -> list[Claim]:
    """Gives the claims that were made in this checkout and still stand."""
    notes = {note.subject: note for note in made}
    if not notes:
        return []
    found = []
    for mission in missions:
        for owner in mission.owners:
            if owner.id not in notes:
                continue
            note = notes[owner.id]
            work_state = read_work_state(owner, ledger, ())
            if work_state.held_here and work_state.held_here.id == note.record and not work_state.completion:
                found.append(Claim(mission, owner, note))
    return found


def claims_of(session: Session, present_sessions: Sequence[Session], claims: Sequence[Claim]) -> list[Claim]:
    """Gives the claims that a session owns.

    A session that is the only one present also takes the delegated claims that name no other.
    """

    def can_take(note: ClaimNote) -> bool:
        location = SessionLocation(*note.location)
        if not note.is_delegated or location.session:
            return False
        if note.agent and (location.pane or note.agent not in (session.agent, "agent")):
            return False
        return [one.id for one in present_sessions] == [session.id]

    located = [
        claim for claim in claims if is_located_at(SessionLocation(*claim.note.location), session, present_sessions)
    ]
    return located or [claim for claim in claims if can_take(claim.note)]


def note_claim(storage: Storage, start: Record, actor: Actor) -> Record:
    is_delegated = not actor.is_human or actor.is_named
    note = ClaimNote(start.subject, start.id, location_of(actor, storage), actor.agent, is_delegated)
    CLAIMS.put(storage, start.subject, note)
    return start
