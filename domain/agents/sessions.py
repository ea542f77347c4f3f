"""One agent's session, as its hooks have told of it."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from ..seat import Seat
from ..storage import Storage
from ..words import one_line
from .processes import is_running, pid_space
from .shelf import Shelf

WORKING = "working"
HELD = "held"
WAITING = "waiting for you"
GAVE_UP = "gave up"
IDLE = "idle"
GONE = "gone"
# Of an agent at work whose process cannot be seen from here.
_LONGEST_SILENCE_SECONDS = 1800


class Stop(NamedTuple):
    """The last stop, kept to know its echo from a second registration of the hook."""

    identity: str = ""
    answered: float = 0
    echoes: int = 0
    reply: str = ""


class Session(NamedTuple):
    """Times are in seconds since the epoch: `since` of its state, `seen` of its last hook."""

    id: str
    agent: str
    began: float
    since: float
    seen: float
    socket: str = ""
    pane: str = ""
    state: str = WORKING
    note: str = ""
    # The gates that it is held for, gave up on, or waits for.
    gates: Sequence[str] = ()
    holds: int = 0
    # The least that it has had left to do since its human last spoke. Less than that is progress.
    least_left: int | None = None
    counted_from: float = 0
    pid: int = 0
    # A hook's parent may be a passing shell. It is the agent if two hooks had the same one.
    is_pid_sure: bool = False
    # Where that number has its meaning: a sandbox or a container sees other processes.
    pid_space: int = 0
    # Those that have session ids of their own.
    subagents: Sequence[str] = ()
    edited: Sequence[str] = ()
    # When it last set out to run `gatedeck` in its shell.
    called: float = 0
    # Whether its last stop left it nothing to answer for.
    is_clear: bool = False
    heard: Sequence[str] = ()
    # The ledger's time of change when it was last searched for news.
    ledger_time: int = 0
    last_stop: Sequence[Any] = ()

    def becomes(self, state: str, now: float, note: str = "", gates: Sequence[str] = ()) -> Self:
        return self._replace(state=state, note=note, gates=gates, since=self.since if state == self.state else now)

    def counting_afresh(self, now: float) -> Self:
        return self._replace(holds=0, least_left=None, counted_from=now)

    def shares_pane(self, other: "Seat | Session") -> bool:
        return bool(self.pane) and (self.socket, self.pane) == (other.socket, other.pane)

    def gives_way_to(self, later: "Session") -> bool:
        """A pane has one session at a time; unless this one's process lives on, having started the other."""
        return self.shares_pane(later) and not (self.is_pid_sure and later.pid not in (0, self.pid))

    @property
    def has_died(self) -> bool:
        if self.pid_space not in (0, pid_space()):
            return self.state in (WORKING, HELD) and time.time() - self.seen > _LONGEST_SILENCE_SECONDS
        return self.is_pid_sure and not is_running(self.pid)


class Outset(NamedTuple):
    """The tree when a session began."""

    head: str
    branch: str
    dirty: Mapping[str, Sequence[str]]


class Question(NamedTuple):
    id: str
    text: str
    by: str
    time: float
    seat: Sequence[str]
    answer: str = ""
    answered_by: str = ""

    @property
    def reply(self) -> str:
        return f'{self.answered_by} answered your question "{one_line(self.text, 80)}": {self.answer}'


SESSIONS = Shelf("session", Session)
OUTSETS = Shelf("outset", Outset)


def session_called(storage: Storage, name: str) -> Session | None:
    """By its own id, or by that of one of its subagents."""
    return SESSIONS.get(storage, name) or next((one for one in SESSIONS.all(storage) if name in one.subagents), None)


def with_departures(sessions: Iterable[Session], closed_panes: Collection[tuple[str, str]] = ()) -> list[Session]:
    """Those are gone whose process or pane is, or whose pane a later session has."""
    known = list(sessions)

    def has_left(session: Session) -> bool:
        return (
            session.has_died
            or (session.socket, session.pane) in closed_panes
            or any(session.gives_way_to(other) and other.seen > session.seen for other in known)
        )

    return [one.becomes(GONE, one.seen, gates=one.gates) if has_left(one) else one for one in known]


def present(storage: Storage) -> list[Session]:
    return [session for session in with_departures(SESSIONS.all(storage)) if session.state != GONE]


def sits_at(seat: Seat, session: Session, company: Iterable[Session]) -> bool:
    """By its session's id; or by its pane, where a session that was cleared or begun anew carries on."""
    if seat.session == session.id:
        return True
    return session.shares_pane(seat) and all(other.id != seat.session for other in company)
