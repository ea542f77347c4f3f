"""This module reads from the environment which agent session and tmux pane this process is in."""

import os

from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.vendors.registry import session_variables


def named_sessions() -> tuple[str, ...]:
    """Returns the ids of the agent sessions that this shell is in. There are several if one agent started another."""
    return tuple(os.environ[name] for name in session_variables() if os.environ.get(name))


def current_location() -> SessionLocation:
    """Returns the agent session and the tmux pane of this process, as far as it has them."""
    session = next(iter(named_sessions()), "")
    socket = os.environ.get("TMUX", "").rsplit(",", 2)[0]
    if not socket:
        return SessionLocation(session)
    return SessionLocation(session, socket, os.environ.get("TMUX_PANE", ""))
