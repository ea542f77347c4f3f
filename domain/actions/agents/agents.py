"""Looks at the agents of every worktree, asking tmux which of their panes are closed."""

import time

from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.room import Room, look_around
from gatedeck.domain.agents.sessions import SESSIONS
from gatedeck.domain.agents.states import agents_in
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.agents import GONE, HELD, WORKING, Agent
from gatedeck.domain.system import tmux
from gatedeck.domain.system.logs import tail
from gatedeck.domain.system.tmux import closed_panes
from gatedeck.domain.workspace import Workspace

_SCREEN_LINES = 200
_POLL_SECONDS = 0.5


def look_around_with_panes(workspace: Workspace) -> Room:
    sessions = (session for storage in workspace.every_storage() for session in SESSIONS.all(storage))
    return look_around(workspace, closed_panes(session for session in sessions if session.state != GONE))


def screen_of(agent: Agent) -> str:
    """Gives the end of an agent's pane, or of its output if it has no pane."""
    if agent.launch and (agent.launch.settings.headless or not agent.is_running):
        return tail(LaunchFiles(Git(agent.worktree)).log, _SCREEN_LINES)
    return tmux.screen_of(agent)


def wait_until_stopped(workspace: Workspace, launch_id: str) -> Agent:
    """Waits for a launched agent of this worktree to end its turn, or to need a human."""
    while True:
        agent = next((one for one in agents_in({workspace.root: workspace.evaluate()}) if one.id == launch_id), None)
        if agent and agent.session.state not in (WORKING, HELD):
            return agent
        if agent is None and not LaunchFiles(workspace.git).is_running:
            raise RefusedError(f"the agent has not started; see {LaunchFiles(workspace.git).log}")
        time.sleep(_POLL_SECONDS)
