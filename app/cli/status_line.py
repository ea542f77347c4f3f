"""`status --line`, which sums up every worktree for tmux's status bar."""

from __future__ import annotations

from collections import Counter

from gatedeck.domain import api
from gatedeck.domain.model.agents import HELD, WORKING
from gatedeck.domain.text import one_line, pluralize
from gatedeck.widgets.symbols import symbol_of


def status_line(workspace: api.Workspace) -> str:
    """Gives the line. It is empty where gatedeck is not in use, since a status bar follows its user into any folder."""
    if not workspace.is_in_use():
        return ""
    room = api.look_around_with_panes(workspace)
    board = room.board
    need_count = len(api.needs(room))
    states = Counter(agent.session.state for agent in room.agents)
    parts = []
    if len(board.missions) == 1:
        parts.append(one_line(board.missions[0].id, 24))
    if room.is_done:
        parts.append("✓ done")
    else:
        parts.append(f"{len(board.gates) - len(board.unmet)}/{len(board.gates)}")
    if board.errors:
        parts.append(f"! {pluralize(len(board.errors), 'error')}")
    if need_count:
        parts.append(f"◆ {pluralize(need_count, 'needs', 'need')} you")
    for state in (WORKING, HELD):
        if states[state]:
            parts.append(f"{symbol_of(state).shape} {states[state]} {state}")
    if room.pause:
        parts.append("paused")
    return api.tmux.plain(" ".join(filter(None, parts)))
