"""Whose the claims of a checkout are. The ledger has a holder's name; only this checkout knows their seat."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatedeck.domain.agents.sessions import seat_of, sits_at
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.ledger.work_state import read_progress
from gatedeck.domain.model.agents import Seat, Session
from gatedeck.domain.model.definitions import Mission, Owner
from gatedeck.domain.model.records import Record
from gatedeck.domain.system.json_store import Shelf
from gatedeck.domain.system.storage import Storage


class ClaimNote(NamedTuple):
    subject: str
    record: str
    seat: Sequence[str]
    agent: str
    # By an agent, or in somebody's name. Any other is a human's own.
    is_delegated: bool


class Claim(NamedTuple):
    mission: Mission
    owner: Owner
    note: ClaimNote


CLAIMS = Shelf("claim", ClaimNote)


def claims_here(made: Iterable[ClaimNote], missions: Iterable[Mission], ledger: Ledger) -> list[Claim]:
    """Of those that were made in this checkout, the ones that still stand."""
    notes, found = {note.subject: note for note in made}, []
    for mission in missions if notes else ():
        for owner in (owner for owner in mission.owners if owner.id in notes):
            progress = read_progress(owner, ledger, ())
            if progress.held_here and progress.held_here.id == notes[owner.id].record and not progress.completion:
                found.append(Claim(mission, owner, notes[owner.id]))
    return found


def claims_of(session: Session, company: Sequence[Session], claims: Sequence[Claim]) -> list[Claim]:
    """`company` is the sessions that are present. One that is alone takes the claims that name no other."""

    def is_up_for_grabs(note: ClaimNote) -> bool:
        seat = Seat(*note.seat)
        is_anothers = seat.session or (note.agent and (seat.pane or note.agent not in (session.agent, "agent")))
        return note.is_delegated and not is_anothers and [one.id for one in company] == [session.id]

    seated = [claim for claim in claims if sits_at(Seat(*claim.note.seat), session, company)]
    return seated or [claim for claim in claims if is_up_for_grabs(claim.note)]


def note_claim(storage: Storage, start: Record, actor: Actor) -> Record:
    note = ClaimNote(
        start.subject, start.id, seat_of(actor, storage), actor.agent, not actor.is_human or actor.is_named
    )
    CLAIMS.put(storage, start.subject, note)
    return start
