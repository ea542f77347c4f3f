"""`status --line`, which sums up every worktree for tmux's status bar."""

from __future__ import annotations

from collections import Counter

from gatedeck.domain import api
from gatedeck.domain.model.agents import HELD, WORKING
from gatedeck.domain.text import one_line, pluralize
from gatedeck.widgets.symbols import symbol_of


def status_line(workspace: api.Workspace) -> str:
    """Empty where gatedeck is not in use, since a status bar follows its user into any folder."""
    if not workspace.is_in_use():
        return ""
    room = api.look_around_with_panes(workspace)
    board, yours = room.board, len(api.needs(room))
    states = Counter(agent.session.state for agent in room.agents)
    parts = [
        one_line(board.missions[0].id, 24) if len(board.missions) == 1 else "",
        "✓ done" if room.is_done else f"{len(board.gates) - len(board.unmet)}/{len(board.gates)}",
        f"! {pluralize(len(board.errors), 'error')}" if board.errors else "",
        f"◆ {yours} {'needs' if yours == 1 else 'need'} you" if yours else "",
        *(f"{symbol_of(state).shape} {states[state]} {state}" for state in (WORKING, HELD) if states[state]),
        "paused" if room.pause else "",
    ]
    return api.tmux.plain(" ".join(filter(None, parts)))
