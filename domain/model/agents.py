"""The data of agents, their sessions and their questions, and of what waits for the human."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from gatedeck.domain.model.board import GateStatus, MissionStatus, SubStatus
from gatedeck.domain.text import age, one_line


class SessionLocation(NamedTuple):
    session: str = ""
    socket: str = ""
    pane: str = ""


WORKING = "working"
HELD = "held"
WAITING = "waiting for you"
GAVE_UP = "gave up"
IDLE = "idle"
GONE = "gone"


class Stop(NamedTuple):
    """The last stop. It is kept to recognise the duplicate call from a hook that is registered twice."""

    identity: str = ""
    answered: float = 0
    echoes: int = 0
    reply: str = ""


class Session(NamedTuple):
    """An agent's session.

    Times are in seconds since the epoch. `since` is when it entered its state, and `seen` is the time of its last
    hook.
    """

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
    # The smallest amount of work that it has had left since its human last spoke. Going below that is progress.
    least_left: int | None = None
    counted_from: float = 0
    pid: int = 0
    # A hook's parent may be a short-lived shell. It is the agent if two hooks had the same one.
    is_pid_sure: bool = False
    # The namespace of `pid`: a sandbox or a container sees other processes.
    pid_space: int = 0
    # The subagents that have session ids of their own.
    subagents: Sequence[str] = ()
    edited: Sequence[str] = ()
    # When it last set out to run `gatedeck` in its shell.
    called: float = 0
    # Whether its last stop left it nothing to answer for.
    is_clear: bool = False
    heard: Sequence[str] = ()
    # The ledger's modification time when it was last searched for refusals.
    ledger_time: int = 0
    last_stop: Sequence[Any] = ()
    # The things that it is held for only once, and already has been: a check that fails on the base too, or its
    # edit of the project's rules.
    told: Sequence[str] = ()

    def becomes(self, state: str, now: float, note: str = "", gates: Sequence[str] = ()) -> Self:
        since = self.since if state == self.state else now
        return self._replace(state=state, note=note, gates=gates, since=since)

    def counting_afresh(self, now: float) -> Self:
        return self._replace(holds=0, least_left=None, counted_from=now)

    @property
    def is_at_work(self) -> bool:
        """Whether it is in the middle of its turn. That includes waiting for a permission, but not for a gate."""
        return self.state in (WORKING, HELD) or (self.state == WAITING and not self.gates)

    def shares_pane(self, other: "SessionLocation | Session") -> bool:
        return bool(self.pane) and (self.socket, self.pane) == (other.socket, other.pane)

    def gives_way_to(self, later: "Session") -> bool:
        """Tells whether a later session replaces this one.

        A pane has one session at a time, unless this session's process is still alive and started the other.
        """
        return self.shares_pane(later) and not (self.is_pid_sure and later.pid not in (0, self.pid))


class StartingTree(NamedTuple):
    """The tree when a session began."""

    head: str
    branch: str
    dirty: Mapping[str, Sequence[str]]
    # The paths that the change had then.
    changed: Sequence[str] = ()


class Question(NamedTuple):
    id: str
    text: str
    by: str
    time: float
    location: Sequence[str]
    answer: str = ""
    answered_by: str = ""

    @property
    def reply(self) -> str:
        return f'{self.answered_by} answered your question "{one_line(self.text, 80)}": {self.answer}'


class Agent(NamedTuple):
    session: Session
    worktree: str
    branch: str
    claims: Sequence[str]
    questions: Sequence[Question]
    # The claims under which files have changed.
    unfinished: Sequence[str] = ()

    @property
    def id(self) -> str:
        return self.session.id

    @property
    def name(self) -> str:
        # Codex's ids begin with the time, so only their ends tell them apart.
        return f"{self.session.agent} {self.session.pane or self.id[-7:]}"

    @property
    def age(self) -> str:
        return age(time.time() - self.session.since)

    def as_json(self) -> dict[str, Any]:
        session = self.session
        return {
            "id": session.id,
            "agent": session.agent,
            "state": session.state,
            "note": session.note,
            "seconds": round(time.time() - session.since),
            "pane": session.pane or None,
            "worktree": self.worktree,
            "branch": self.branch,
            "claims": self.claims,
            "gates": session.gates,
        }


class Need(NamedTuple):
    """Something that waits for the human.

    `kind` is `question`, `gate`, `agent`, `abandoned` or `merge`. `about` is what to look at.
    """

    kind: str
    since: float
    text: str
    worktree: str
    about: Question | GateStatus | Agent | SubStatus | MissionStatus

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.worktree, self.about.id

    def as_json(self) -> dict[str, Any]:
        seconds = max(0, round(time.time() - self.since))
        return {
            "kind": self.kind,
            "id": self.about.id,
            "text": self.text,
            "worktree": self.worktree,
            "seconds": seconds,
        }
