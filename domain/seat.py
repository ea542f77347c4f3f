"""Where a process sits, as far as its environment says. It ties an agent's commands to its hooks."""

import os
from typing import NamedTuple, Self

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "GEMINI_SESSION_ID")


def named_sessions() -> tuple[str, ...]:
    """More than one where an agent was started from another's shell."""
    return tuple(filter(None, map(os.environ.get, _SESSION_VARIABLES)))


class Seat(NamedTuple):
    session: str = ""
    socket: str = ""
    pane: str = ""

    @classmethod
    def here(cls) -> Self:
        session = next(iter(named_sessions()), "")
        socket = os.environ.get("TMUX", "").rsplit(",", 2)[0]
        return cls(session, socket, os.environ.get("TMUX_PANE", "") if socket else "")
