"""Where a process sits, as far as its environment says. It ties an agent's commands to its hooks."""

import os
from typing import NamedTuple, Self

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "GEMINI_SESSION_ID")


class Seat(NamedTuple):
    session: str = ""
    socket: str = ""
    pane: str = ""

    @classmethod
    def here(cls) -> Self:
        session = next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), "")
        socket = os.environ.get("TMUX", "").rsplit(",", 2)[0]
        return cls(session, socket, os.environ.get("TMUX_PANE", "") if socket else "")
