"""Builds the detail pane's text off the dashboard's thread. A second thread captures an agent's screen."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from gatedeck.app.dashboard.selection import agent_of, worktree_of
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import Agent
from gatedeck.widgets.latest_job import LatestJob
from gatedeck.widgets.view import Item, View

if TYPE_CHECKING:
    from gatedeck.app.dashboard.details import Detail

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 4


class DetailLoader:
    def __init__(self, show: Callable[[Detail], object], on_error: Callable[[Exception], object]) -> None:
        self._show = show
        self._details = LatestJob(on_error)
        self._previews = LatestJob(on_error)
        self._screens: dict[str, str] = {}
        self._pause = 0.0
        self._next_try: dict[str, float] = {}
        self._latest: Callable[[], None] = lambda: None

    def explain(self, item: Item | None, view: View, evaluations: Mapping[str, api.Evaluation]) -> None:
        from gatedeck.app.dashboard.details import detail_of

        agent = agent_of(item, view)
        # The dashboard's own worktree comes first.
        own_root = next(iter(evaluations), "")
        evaluation = evaluations.get(worktree_of(item) or own_root)

        def work() -> None:
            screen = ""
            if agent:
                screen = self._screens.get(agent.id, "")
            # A file can disappear while it is read. The next view reports that.
            with suppress(GatedeckError, OSError, KeyError):
                self._show(detail_of(item, evaluation, view, screen))

        self._latest = work
        self._details.request(work)
        if agent:
            self._previews.request(lambda: self._preview(agent))

    def _preview(self, agent: Agent) -> None:
        if time.monotonic() < self._next_try.get(agent.id, 0):
            return
        screen = ""
        # Its worktree may just have been removed.
        with suppress(GatedeckError, OSError):
            screen = api.screen_of(agent)
        # A tmux that shows nothing may be failing, so it is asked less and less often.
        self._pause = 0 if screen else min(_LONGEST_PAUSE_SECONDS, max(_FIRST_PAUSE_SECONDS, 2 * self._pause))
        self._next_try = {agent.id: time.monotonic() + self._pause}
        if screen != self._screens.get(agent.id):
            self._screens[agent.id] = screen
            self._details.request(self._latest)

    def stop(self) -> None:
        self._details.stop()
        self._previews.stop(0)
