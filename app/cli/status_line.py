"""A look at every worktree from a command, and `status --line`, which sums that up."""

from collections import Counter

from gatedeck.domain.agents.needs import needs
from gatedeck.domain.agents.room import Room, look_around
from gatedeck.domain.agents.sessions import SESSIONS
from gatedeck.domain.model.agents import GONE, HELD, WORKING
from gatedeck.domain.sources.loader import is_in_use
from gatedeck.domain.system.tmux import closed_panes, plain
from gatedeck.domain.text import one_line, pluralize
from gatedeck.domain.workspace import Workspace
from gatedeck.widgets.symbols import symbol_of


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
        f"! {pluralize(len(board.errors), 'error')}" if board.errors else "",
        f"◆ {yours} {'needs' if yours == 1 else 'need'} you" if yours else "",
        *(f"{symbol_of(state).shape} {states[state]} {state}" for state in (WORKING, HELD) if states[state]),
        "paused" if room.pause else "",
    ]
    return plain(" ".join(filter(None, parts)))
