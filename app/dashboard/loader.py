"""Keeps the dashboard's view up to date, on threads of its own: by watching, and by polling as a backstop."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import GONE
from gatedeck.domain.model.board import RUNNING, Board
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.model.paths import AGENTS, RUN_LOCKS
from gatedeck.widgets.latest_job import LatestJob
from gatedeck.widgets.view import View

if TYPE_CHECKING:
    from gatedeck.app.watcher import Watcher
    from gatedeck.domain.model import views

_SETTLE_SECONDS = 0.02
_TICK_SECONDS = 0.2
_PANE_SECONDS = 5
_SHORTEST_POLL, _LONGEST_POLL = 5, 60
# The share of the time that polling may take: where the watches see everything, and where they do not.
_BACKSTOP_SHARE, _POLLING_SHARE = 1 / 300, 1 / 15

Listener = Callable[[View, Mapping[str, api.Evaluation]], object]


def view_of(room: api.Room) -> View:
    return View(
        room.board,
        room.is_done,
        agents=room.agents,
        needs=api.needs(room),
        is_paused=bool(room.pause),
    )


class Loader:
    def __init__(self, workspace: api.Workspace, listener: Listener, on_error: Callable[[Exception], object]) -> None:
        self._workspace, self._listener = workspace, listener
        self._view: View | None = None
        self._last_good: Board | None = None
        self._room: api.Room | None = None
        self._changed: set[str] = set()
        self._closed_panes: frozenset[tuple[str, str]] = frozenset()
        self._known_events: dict[str, views.Event] = {}
        self._next_poll = float("inf")
        self._watcher: Watcher | None = None
        self._lock, self._stopped = Lock(), Event()
        # Apart, so that neither a long history nor a slow tmux holds the board up.
        self._boards, self._histories, self._panes = (LatestJob(on_error) for _ in range(3))
        self.reload()
        Thread(target=self._tick, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._boards.stop()
        self._histories.stop(0.2)
        self._panes.stop(0)
        if self._watcher:
            self._watcher.stop()

    def reload(self, root: str = "") -> None:
        """Without a worktree's root, anything may have changed."""
        self._changed.add(root)
        self._boards.request(self._load)

    def _publish(self, **fields: object) -> None:
        with self._lock:
            self._view = (self._view or View(Board()))._replace(**fields)  # type: ignore[arg-type]
            self._listener(self._view, self._room.evaluations if self._room else {})

    def _live_marks(self) -> dict[tuple[str, str], int]:
        """The times of what no watch follows. The folders of live state change by renames alone, so theirs tell."""
        room = self._room
        if room is None:
            return {}
        roots = [self._workspace.root, *(worktree.storage.root for worktree in room.home.inputs.elsewhere)]
        places = [(root, f"{root}/{folder}") for root in roots for folder in (AGENTS, RUN_LOCKS)]
        places.append((roots[0], f"{self._workspace.git.layout.common_dir}/worktrees"))
        places += self._watcher.to_poll if self._watcher else ()
        lives = {(a.worktree, a.id): int(api.has_died(a.session)) for a in room.agents if a.session.is_pid_sure}
        return lives | {place: found.st_ctime_ns for place in places if (found := api.lstat(place[1]))}

    def _tick(self) -> None:
        marks, next_pane_check = self._live_marks(), 0.0
        while not self._stopped.wait(_TICK_SECONDS):
            before, marks = marks, self._live_marks()
            for (root, _), _ in marks.items() ^ before.items():
                self.reload(root)
            if time.monotonic() >= self._next_poll:
                self._next_poll = float("inf")
                self.reload()
            if self._room and self._room.agents and time.monotonic() >= next_pane_check:
                next_pane_check = time.monotonic() + _PANE_SECONDS
                self._panes.request(self._look_for_closed_panes)

    def _look_for_closed_panes(self) -> None:
        sessions = [agent.session for agent in self._room.agents] if self._room else []
        closed = api.tmux.closed_panes(one for one in sessions if one.state != GONE)
        # A new server numbers its panes afresh.
        still = {(one.socket, one.pane) for one in sessions if one.state == GONE} & self._closed_panes
        if closed | still != self._closed_panes:
            self._closed_panes = closed | still
            self.reload(self._workspace.root)

    def _shown(self, board: Board) -> tuple[Board, bool]:
        """A broken file takes what it defined off the board. Its problem is shown over the last good one."""
        last = self._last_good
        if not board.errors:
            self._last_good = board
        has_lost = last and board.errors and not {status.id for status in last.gates} <= {s.id for s in board.gates}
        return (last._replace(problems=board.problems), True) if last and has_lost else (board, False)

    def _load(self) -> None:
        time.sleep(_SETTLE_SECONDS if self._view else 0)
        began, (changed, self._changed) = time.monotonic(), (self._changed, set())
        earlier = self._room.evaluations if self._room and "" not in changed else {}
        try:
            unchanged = {root: evaluation for root, evaluation in earlier.items() if root not in changed}
            self._room = room = api.look_around(self._workspace, self._closed_panes, unchanged)
            view = view_of(room)
        except (GatedeckError, OSError) as error:
            self._next_poll = time.monotonic() + _SHORTEST_POLL
            board, is_outdated = self._shown(Board(problems=[Problem("error", ".", None, str(error))]))
            self._publish(board=board, is_outdated=is_outdated, is_done=False)
            self._histories.request(self._load_history)
            return
        board, is_outdated = self._shown(view.board)
        trees = [evaluation.checkout.tree for evaluation in room.evaluations.values()]
        self._publish(
            board=board,
            is_outdated=is_outdated,
            is_done=view.is_done,
            agents=view.agents,
            needs=view.needs,
            is_paused=view.is_paused,
            contents=[(tree.head, tree.dirty) for tree in trees],
        )
        seconds = time.monotonic() - began
        self._histories.request(self._load_history)
        self._watch(room, seconds)

    def _watch(self, room: api.Room, seconds_to_load: float) -> None:
        from gatedeck.app.watcher import Watcher

        self._watcher = self._watcher or Watcher(self.reload)
        if self._watcher.follow([evaluation.checkout for evaluation in room.evaluations.values()]):
            self.reload()
        wait = min(_LONGEST_POLL, max(_SHORTEST_POLL, seconds_to_load / _BACKSTOP_SHARE))
        # A runner that is killed changes no file.
        if not self._watcher.sees_everything or any(status.state == RUNNING for status in room.board.gates):
            wait = max(0.5, seconds_to_load / _POLLING_SHARE)
        self._next_poll = time.monotonic() + wait

    def _load_history(self) -> None:

        ledgers = [evaluation.ledger for evaluation in self._room.evaluations.values()] if self._room else []
        try:
            events = api.history(self._workspace, *ledgers, known=self._known_events)
            decisions = api.read_decisions(self._workspace.storage)
        except (GatedeckError, OSError):
            # The board names the trouble.
            return
        if self._view and (events, decisions) != (self._view.events, self._view.decisions):
            self._publish(events=events, decisions=decisions)
