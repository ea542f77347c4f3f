"""Whose the claims of a checkout are. The ledger has a holder's name; only this checkout knows their seat."""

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
    # By an agent, or in somebody's name. Any other is a human's own.
    is_delegated: bool


class Claim(NamedTuple):
    mission: Mission
    owner: Owner
    note: ClaimNote


CLAIMS = JsonStore("claim", ClaimNote, {"location": "seat"})


def claims_here(made: Iterable[ClaimNote], missions: Iterable[Mission], ledger: Ledger) -> list[Claim]:
    """Of those that were made in this checkout, the ones that still stand."""
    notes, found = {note.subject: note for note in made}, []
    for mission in missions if notes else ():
        for owner in (owner for owner in mission.owners if owner.id in notes):
            work_state = read_work_state(owner, ledger, ())
            if work_state.held_here and work_state.held_here.id == notes[owner.id].record and not work_state.completion:
                found.append(Claim(mission, owner, notes[owner.id]))
    return found


def claims_of(session: Session, present_sessions: Sequence[Session], claims: Sequence[Claim]) -> list[Claim]:
    """`company` is the sessions that are present. One that is alone takes the claims that name no other."""

    def is_up_for_grabs(note: ClaimNote) -> bool:
        location = SessionLocation(*note.location)
        is_anothers = location.session or (note.agent and (location.pane or note.agent not in (session.agent, "agent")))
        return note.is_delegated and not is_anothers and [one.id for one in present_sessions] == [session.id]

    located = [
        claim for claim in claims if is_located_at(SessionLocation(*claim.note.location), session, present_sessions)
    ]
    return located or [claim for claim in claims if is_up_for_grabs(claim.note)]


def note_claim(storage: Storage, start: Record, actor: Actor) -> Record:
    note = ClaimNote(
        start.subject, start.id, location_of(actor, storage), actor.agent, not actor.is_human or actor.is_named
    )
    CLAIMS.put(storage, start.subject, note)
    return start
