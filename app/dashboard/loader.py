"""Keeps the dashboard's view up to date from background threads. It watches files, and polls as a fallback."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from gatedeck.app.notify import notify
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
_LONGEST_TICK_SECONDS = 0.5
_PANE_SECONDS = 5
# When the watches see everything, polling is only a fallback. It takes this share of the time, within these limits.
_FALLBACK_SHARE = 1 / 300
_SHORTEST_POLL = 5
_LONGEST_POLL = 300
# When they may miss a change, polling takes a larger share, and the shortest wait is shorter.
_POLLING_SHARE = 1 / 15
_SHORTEST_FAST_POLL = 0.5
# In place of a worktree's root, this means that any worktree may have changed.
_ANY_WORKTREE = ""

Listener = Callable[[View, Mapping[str, api.Evaluation]], object]


def view_of(room: api.Room) -> View:
    return View(
        api.with_early_gates(room),
        room.is_done,
        agents=room.agents,
        needs=api.needs(room),
        is_paused=bool(room.pause),
        autopilots=room.autopilots,
    )


class Loader:
    def __init__(
        self, workspace: api.Workspace, listener: Listener, on_error: Callable[[Exception], object], loaders: int = 1
    ) -> None:
        """`loaders` is how many there are in this process. They share the time that polling may take."""
        self._workspace, self._loaders = workspace, loaders
        self._listener = listener
        self._view: View | None = None
        self._last_good: Board | None = None
        self._room: api.Room | None = None
        self._changed: set[str] = set()
        self._closed_panes: frozenset[tuple[str, str]] = frozenset()
        self._known_events: dict[str, views.Event] = {}
        self._next_poll = float("inf")
        self._watcher: Watcher | None = None
        self._lock = Lock()
        self._stopped = Event()
        # Each has its own thread, so that neither a long history nor a slow tmux delays the board.
        self._boards = LatestJob(on_error)
        self._histories = LatestJob(on_error)
        self._panes = LatestJob(on_error)
        self.reload()
        Thread(target=self._tick, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._boards.stop()
        self._histories.stop(0.2)
        self._panes.stop(0)
        if self._watcher:
            self._watcher.stop()

    def reload(self, root: str = _ANY_WORKTREE) -> None:
        """Requests a new view after a change in the worktree at `root`, or by default in any worktree."""
        self._changed.add(root)
        self._boards.request(self._load)

    def show_repository_of(self, worktree: str) -> None:
        """Every worktree that this loader knows is of its one repository, which is shown already."""

    def _publish(self, **fields: object) -> None:
        with self._lock:
            self._view = (self._view or View(Board()))._replace(**fields)  # type: ignore[arg-type]
            self._listener(self._view, self._room.evaluations if self._room else {})

    def _poll_stamps(self) -> dict[tuple[str, str], int]:
        """Returns a number for each thing that no watch covers, keyed by its worktree and its path or id.

        For a path, it is the change time. The folders of live state change only by renames, so their own times are
        enough. For an agent, it is 1 once the process has died.
        """
        room = self._room
        if room is None:
            return {}
        own_root = self._workspace.root
        roots = [own_root, *(worktree.storage.root for worktree in room.home.inputs.elsewhere)]
        paths = []
        for root in roots:
            paths += [(root, f"{root}/{AGENTS}"), (root, f"{root}/{RUN_LOCKS}")]
        for root, evaluation in room.evaluations.items():
            paths.append((root, f"{evaluation.checkout.git.layout.git_dir}/{api.LAUNCH_FOLDER}"))
        common_dir = self._workspace.git.layout.common_dir
        paths += [(own_root, f"{common_dir}/worktrees"), (own_root, f"{common_dir}/{api.AUTOPILOT_FOLDER}")]
        if self._watcher:
            paths += self._watcher.to_poll
        stamps = {}
        for agent in room.agents:
            if agent.session.is_pid_sure:
                stamps[agent.worktree, agent.id] = int(api.has_died(agent.session))
        for root, path in paths:
            if stat := api.lstat(path):
                stamps[root, path] = stat.st_ctime_ns
        return stamps

    def _tick(self) -> None:
        stamps = self._poll_stamps()
        next_pane_check = 0.0
        while not self._stopped.wait(min(_LONGEST_TICK_SECONDS, _TICK_SECONDS * self._loaders)):
            before = stamps
            stamps = self._poll_stamps()
            differences = stamps.items() ^ before.items()
            for (root, _name), _stamp in differences:
                self.reload(root)
            if time.monotonic() >= self._next_poll:
                self._next_poll = float("inf")
                self.reload()
            if self._room and self._room.agents and time.monotonic() >= next_pane_check:
                next_pane_check = time.monotonic() + _PANE_SECONDS
                self._panes.request(self._look_for_closed_panes)

    def _look_for_closed_panes(self) -> None:
        sessions = [agent.session for agent in self._room.agents] if self._room else []
        newly_closed = api.tmux.closed_panes(session for session in sessions if session.state != GONE)
        # A new tmux server reuses pane numbers, so a closed pane is remembered only for an agent that is gone.
        gone = {(session.socket, session.pane) for session in sessions if session.state == GONE}
        closed = newly_closed | (gone & self._closed_panes)
        if closed != self._closed_panes:
            self._closed_panes = closed
            self.reload(self._workspace.root)

    def _board_to_show(self, board: Board) -> tuple[Board, bool]:
        """Returns the board to show, and whether it is outdated.

        A broken file takes its gates off the board. In that case the last good board is shown, with the new problems.
        """
        if not board.errors:
            self._last_good = board
            return board, False
        last = self._last_good
        if last:
            lost_gates = {status.id for status in last.gates} - {status.id for status in board.gates}
            if lost_gates:
                return last._replace(problems=board.problems), True
        return board, False

    def _load(self) -> None:
        time.sleep(_SETTLE_SECONDS if self._view else 0)
        began = time.monotonic()
        changed, self._changed = self._changed, set()
        earlier: Mapping[str, api.Evaluation] = {}
        if self._room and _ANY_WORKTREE not in changed:
            earlier = self._room.evaluations
        try:
            unchanged = {root: evaluation for root, evaluation in earlier.items() if root not in changed}
            self._room = room = api.look_around(self._workspace, self._closed_panes, unchanged)
            view = view_of(room)
        except (GatedeckError, OSError) as error:
            self._next_poll = time.monotonic() + _SHORTEST_POLL
            board, is_outdated = self._board_to_show(Board(problems=[Problem("error", ".", None, str(error))]))
            self._publish(board=board, is_outdated=is_outdated, is_done=False)
            self._histories.request(self._load_history)
            return
        board, is_outdated = self._board_to_show(view.board)
        trees = [evaluation.checkout.tree for evaluation in room.evaluations.values()]
        self._publish(
            board=board,
            is_outdated=is_outdated,
            is_done=view.is_done,
            agents=view.agents,
            needs=view.needs,
            is_paused=view.is_paused,
            autopilots=view.autopilots,
            contents=[(tree.head, tree.dirty) for tree in trees],
        )
        seconds = (time.monotonic() - began) * self._loaders
        notify(self._workspace, view.needs)
        self._histories.request(self._load_history)
        self._watch(room, seconds)

    def _watch(self, room: api.Room, seconds_to_load: float) -> None:
        from gatedeck.app.watcher import Watcher

        self._watcher = self._watcher or Watcher(self.reload)
        if self._watcher.follow([evaluation.checkout for evaluation in room.evaluations.values()]):
            self.reload()
        wait = min(_LONGEST_POLL, max(_SHORTEST_POLL, seconds_to_load / _FALLBACK_SHARE))
        # A message that stays undelivered joins the queue by the clock.
        if any(agent.undelivered and agent.session.woken for agent in room.agents):
            wait = _SHORTEST_POLL
        # A runner that is killed changes no file.
        if not self._watcher.sees_everything or any(status.state == RUNNING for status in room.board.gates):
            wait = max(_SHORTEST_FAST_POLL, seconds_to_load / _POLLING_SHARE)
        self._next_poll = time.monotonic() + wait

    def _load_history(self) -> None:
        ledgers = [evaluation.ledger for evaluation in self._room.evaluations.values()] if self._room else []
        try:
            events = api.history(self._workspace, *ledgers, known=self._known_events)
            decisions = api.read_decisions(self._workspace.storage)
        except (GatedeckError, OSError):
            # The board already reports the problem.
            return
        if self._view and (events, decisions) != (self._view.events, self._view.decisions):
            self._publish(events=events, decisions=decisions)
