"""An agent, and something that waits for the human, as they are shown."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..board import GateStatus, MissionStatus, SubStatus
from ..words import age
from .sessions import Question, Session


class Agent(NamedTuple):
    session: Session
    worktree: str
    branch: str
    claims: Sequence[str]
    questions: Sequence[Question]
    # Those of its claims under which files have changed.
    unfinished: Sequence[str] = ()

    @property
    def id(self) -> str:
        return self.session.id

    @property
    def name(self) -> str:
        # Codex's ids begin with the time, and so alike.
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
    """`kind` is `question`, `gate`, `agent`, `abandoned` or `merge`; `about` is what to look at."""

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
