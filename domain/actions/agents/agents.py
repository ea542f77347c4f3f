"""Looks at the agents of every worktree, asking tmux which of their panes are closed."""

from gatedeck.domain.agents.room import Room, look_around
from gatedeck.domain.agents.sessions import SESSIONS
from gatedeck.domain.model.agents import GONE
from gatedeck.domain.system.tmux import closed_panes
from gatedeck.domain.workspace import Workspace


def look_around_with_panes(workspace: Workspace) -> Room:
    sessions = (session for storage in workspace.every_storage() for session in SESSIONS.all(storage))
    return look_around(workspace, closed_panes(session for session in sessions if session.state != GONE))
