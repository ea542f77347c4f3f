"""Whose the claims of a checkout are. The ledger has a holder's name; only this checkout knows their seat."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..actor import Actor, Seat
from ..ledger import Ledger
from ..model import Mission, Owner
from ..progress import read_progress
from ..records import Record
from ..storage import Storage
from .sessions import Session, seat_of, sits_at
from .shelf import Shelf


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


def note_claim(storage: Storage, start: Record, actor: Actor) -> Record:
    note = ClaimNote(
        start.subject, start.id, seat_of(actor, storage), actor.agent, not actor.is_human or actor.is_named
    )
    CLAIMS.put(storage, start.subject, note)
    return start


def claims_here(storage: Storage, missions: Iterable[Mission], ledger: Ledger) -> list[Claim]:
    """Those that were made in this checkout, and still stand."""
    notes, found = {note.subject: note for note in CLAIMS.all(storage)}, []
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
