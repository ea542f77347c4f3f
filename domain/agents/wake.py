"""Wakes the agents that have stopped and have news. Their own hooks then deliver it."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.messages import post_message
from gatedeck.domain.agents.session_context import SessionContext
from gatedeck.domain.agents.sessions import SESSIONS, lock_sessions, with_departures
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import GONE, Agent, Message, Session, SessionLocation
from gatedeck.domain.system import tmux
from gatedeck.domain.vendors.registry import vendor_named
from gatedeck.domain.workspace import Workspace

# The only text that gatedeck ever types. Some agents' hooks can add nothing to a prompt, and tell the news at the stop.
WAKE_PROMPT = "gatedeck: there is a message for you. If you do not see it yet, end your turn, and it will come."
# An agent that has not heard its news this long after it was woken needs its human, and may be woken again.
WAKING_SECONDS = 30

_COMMAND_SECONDS = 10
_is_waking_off = ContextVar("is_waking_off", default=False)


def _prompt(session: Session, folder: str) -> bool:
    """Prompts a running session in the way that its program allows. Gives False if there is none."""
    vendor = vendor_named(session.agent)
    if vendor.wait_event or vendor.plugin_source:
        # `gatedeck hook wait` sees the mark on the session.
        return True
    if command := vendor.wake_command(session.reported_id or session.id, WAKE_PROMPT):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(command, cwd=folder, input=b"", capture_output=True, check=True, timeout=_COMMAND_SECONDS)
            return True
    return tmux.type_into_empty_input(session, vendor.empty_input, WAKE_PROMPT)


def _mark_as_woken(workspace: Workspace, session_id: str) -> Session | None:
    """Gives the session, unless it is at work or is being woken already."""
    with lock_sessions(workspace.storage):
        session = SESSIONS.get(workspace.storage, session_id)
        if session is None or session.is_at_work or time.time() - session.woken < WAKING_SECONDS:
            return None
        SESSIONS.put(workspace.storage, session_id, session._replace(woken=time.time()))
        return session


def _wake(workspace: Workspace, session: Session) -> None:
    files = LaunchFiles(workspace.git)
    launch = files.read()
    if launch and launch.id == session.id:
        with files.turn_to_start():
            if not files.is_running:
                _mark_as_woken(workspace, session.id)
                files.start()
                return
        # The process that runs it starts it again when its program ends.
        if launch.settings.headless or launch.command:
            return
    if session.state == GONE:
        return
    if (marked := _mark_as_woken(workspace, session.id)) and not _prompt(marked, workspace.root):
        with lock_sessions(workspace.storage):
            if current := SESSIONS.get(workspace.storage, session.id):
                SESSIONS.put(workspace.storage, session.id, current._replace(woken=0))


def wake_agents(workspace: Workspace) -> None:
    """One that cannot be woken shows in the human's queue, so no failure here is an error."""
    for session in with_departures(SESSIONS.all(workspace.storage)):
        with suppress(GatedeckError, OSError):
            if SessionContext(workspace, session).unheard_news():
                _wake(workspace, session)


@contextmanager
def without_waking() -> Iterator[None]:
    """For decisions on work that is about to be merged, so that its agent has nothing more to do."""
    token = _is_waking_off.set(True)
    try:
        yield
    finally:
        _is_waking_off.reset(token)


def wake_everywhere(workspace: Workspace) -> None:
    """For a decision, which may be recorded in several worktrees."""
    if _is_waking_off.get():
        return
    for storage in workspace.every_storage():
        if os.path.isdir(storage.root):
            wake_agents(Workspace(storage.root))


def tell(agent: Agent, text: str) -> Message:
    """Leaves a message for an agent, and wakes it if it has stopped."""
    there, session = Workspace(agent.worktree), agent.session
    location = SessionLocation(session.id, session.socket, session.pane)
    message = post_message(there.storage, location, text, agent.claims)
    wake_agents(there)
    return message
