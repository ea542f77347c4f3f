"""The data of agents, their sessions and their questions, and of what waits for the human."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from gatedeck.domain.model.board import GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.launching.launch import Launch
from gatedeck.domain.text import age, one_line, pluralize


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
# Only a launched agent is shown so: it has stopped, and every gate of its work is met.
DONE = "done"

# The notes of an idle agent whose human has taken over.
INTERRUPTED = "interrupted"
IN_PLAN_MODE = "it is in plan mode, where it cannot edit"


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
    # The gates that needed a human at its last stop.
    awaited: Sequence[str] = ()
    # For a launched agent: the id that its own program has given the session. It is empty until a hook reports it.
    reported_id: str = ""
    # When gatedeck last tried to wake it, until it has heard its news.
    woken: float = 0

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
    # The paths that it asks to change, and the id of the work that needs them.
    paths: Sequence[str] = ()
    work: str = ""
    # In the queue: the worktree that it was asked in.
    worktree: str = ""

    @property
    def wording(self) -> str:
        if self.paths:
            return f"May I change {', '.join(self.paths)}? {self.text}".strip()
        return self.text

    @property
    def reply(self) -> str:
        return f'{self.answered_by} answered your question "{one_line(self.wording, 80)}": {self.answer}'


class Message(NamedTuple):
    """Text for an agent. It is kept until one of the agent's hooks has delivered it."""

    id: str
    text: str
    time: float
    location: Sequence[str]
    # A later session that owns one of these claims gets it too.
    claims: Sequence[str] = ()


class Agent(NamedTuple):
    session: Session
    worktree: str
    branch: str
    claims: Sequence[str]
    questions: Sequence[Question]
    # The claims under which files have changed.
    unfinished: Sequence[str] = ()
    # The messages, answers and findings that it has not heard.
    undelivered: Sequence[str] = ()
    launch: Launch | None = None
    # For a launched agent: whether its program is running, and whether a running autopilot looks after it.
    is_running: bool = False
    has_autopilot: bool = False
    # In a view of several repositories: the name of its own.
    repository: str = ""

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

    @property
    def work(self) -> str:
        """The id of what it works on; empty if that is not known."""
        if self.launch:
            return self.launch.work
        return next(iter(self.claims), "")

    @property
    def note(self) -> str:
        notes = [self.session.note]
        if self.undelivered:
            notes.insert(0, f"{pluralize(len(self.undelivered), 'message')} undelivered")
        return "; ".join(filter(None, notes))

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
            "undelivered": self.undelivered,
            "repository": self.repository or None,
            "launched": self.launch is not None,
            "cost": self.launch.cost if self.launch else None,
        }


class Need(NamedTuple):
    """Something that waits for the human.

    `kind` is `question`, `gate`, `target`, `agent`, `abandoned` or `merge`. `about` is what to look at.
    """

    kind: str
    since: float
    text: str
    worktree: str
    about: Question | GateStatus | Agent | SubStatus | MissionStatus
    # In a view of several repositories: the name of its own.
    repository: str = ""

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
            "repository": self.repository or None,
        }
