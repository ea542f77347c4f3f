"""`status --line`, which sums up every worktree for tmux's status bar."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from gatedeck.app.notify import notify
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import HELD, WORKING
from gatedeck.domain.text import join_first, one_line, pluralize
from gatedeck.widgets.symbols import symbol_of


def _look(workspace: api.Workspace) -> tuple[api.Room, int]:
    """Gives the room, and how many things need the user."""
    room = api.look_around_with_panes(workspace)
    needs = api.needs(room)
    notify(workspace, needs)
    return room, len(needs)


def _activity(rooms: Sequence[api.Room], need_count: int) -> list[str]:
    states = Counter(agent.session.state for room in rooms for agent in room.agents)
    parts = []
    if need_count:
        parts.append(f"◆ {pluralize(need_count, 'needs', 'need')} you")
    for state in (WORKING, HELD):
        if states[state]:
            parts.append(f"{symbol_of(state).shape} {states[state]} {symbol_of(state).word}")
    if any(room.autopilots for room in rooms):
        parts.append("autopilot")
    if any(room.pause for room in rooms):
        parts.append("paused")
    return parts


def status_line(workspace: api.Workspace) -> str:
    """Gives the line. It is empty where gatedeck is not in use, since a status bar follows its user into any folder."""
    if not workspace.is_in_use():
        return ""
    room, need_count = _look(workspace)
    board = room.board
    parts = []
    if len(board.missions) == 1:
        parts.append(one_line(board.missions[0].id, 24))
    if room.is_done:
        parts.append("✓ done")
    else:
        parts.append(f"{len(board.gates) - len(board.unmet)}/{len(board.gates)}")
    if board.errors:
        parts.append(f"! {pluralize(len(board.errors), 'error')}")
    return api.tmux.plain(" ".join(filter(None, [*parts, *_activity([room], need_count)])))


def status_line_of_all(workspaces: Sequence[api.Workspace]) -> str:
    """Gives one line for several repositories. It names those that need the user."""
    rooms, in_need, need_count, broken = [], [], 0, 0
    for workspace in workspaces:
        try:
            room, count = _look(workspace)
        except (GatedeckError, OSError):
            broken += 1
            continue
        rooms.append(room)
        need_count += count
        broken += bool(room.board.errors)
        if count:
            in_need.append(one_line(os.path.basename(workspace.root), 24))
    parts = _activity(rooms, need_count)
    if in_need:
        parts[0] += f" ({join_first(in_need, 2)})"
    if broken:
        parts.append(f"! {pluralize(broken, 'repository has', 'repositories have')} an error")
    return api.tmux.plain(" ".join(parts))
