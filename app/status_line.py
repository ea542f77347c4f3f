"""A look at every worktree from a command, and `status --line`, which sums that up."""

from collections import Counter

from ..domain.agents.needs import needs
from ..domain.agents.room import Room, look_around
from ..domain.agents.sessions import GONE, HELD, SESSIONS, WORKING
from ..domain.sources import is_in_use
from ..domain.words import counted, one_line
from ..domain.workspace import Workspace
from ..widgets.marks import mark_of
from .tmux import closed_panes, plain


def look_around_with_panes(workspace: Workspace) -> Room:
    sessions = (session for storage in workspace.every_storage() for session in SESSIONS.all(storage))
    return look_around(workspace, closed_panes(session for session in sessions if session.state != GONE))


def status_line(workspace: Workspace) -> str:
    """Empty where gatedeck is not in use, since a status bar follows its user into any folder."""
    if not is_in_use(workspace.storage, workspace.git):
        return ""
    room = look_around_with_panes(workspace)
    board, yours = room.board, len(needs(room))
    states = Counter(agent.session.state for agent in room.agents)
    parts = [
        one_line(board.missions[0].id, 24) if len(board.missions) == 1 else "",
        "✓ done" if room.is_done else f"{len(board.gates) - len(board.unmet)}/{len(board.gates)}",
        f"! {counted(len(board.errors), 'error')}" if board.errors else "",
        f"◆ {yours} {'needs' if yours == 1 else 'need'} you" if yours else "",
        *(f"{mark_of(state).shape} {states[state]} {state}" for state in (WORKING, HELD) if states[state]),
        "paused" if room.pause else "",
    ]
    return plain(" ".join(filter(None, parts)))
