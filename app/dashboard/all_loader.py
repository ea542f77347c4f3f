"""Keeps one view of every repository in use up to date, for `--all`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from threading import Event, RLock, Thread

from gatedeck.app.dashboard.loader import Listener, Loader
from gatedeck.domain import api
from gatedeck.domain.model.agents import GONE, Agent, Need
from gatedeck.widgets.view import Repository, View

_DISCOVERY_SECONDS = 0.5


def _located(need: Need, name: str) -> Need:
    """Every item names its worktree, so that a key acts there whichever repository is shown."""
    return need._replace(repository=name, about=need.about._replace(worktree=need.worktree))


class AllLoader:
    """It has a loader for each repository. The board is that of the current one."""

    def __init__(self, first: api.Workspace, listener: Listener, on_error: Callable[[Exception], object]) -> None:
        self._listener, self._on_error = listener, on_error
        self._current = first.root
        self._names: dict[str, str] = {}
        self._loaders: dict[str, Loader] = {}
        self._loaded: dict[str, tuple[View, Mapping[str, api.Evaluation]]] = {}
        self._lock, self._stopped = RLock(), Event()
        Thread(target=self._discover, daemon=True).start()

    def _discover(self) -> None:
        seen = None
        while not self._stopped.is_set():
            if (stamp := api.repositories_stamp()) != seen:
                seen = stamp
                self._follow(api.by_name(api.repositories_in_use()))
            self._stopped.wait(_DISCOVERY_SECONDS)

    def _follow(self, workspaces: Mapping[str, api.Workspace]) -> None:
        with self._lock:
            self._names |= {workspace.root: name for name, workspace in workspaces.items()}
            for workspace in workspaces.values():
                if workspace.root not in self._loaders and not self._stopped.is_set():
                    listener = partial(self._on_view, workspace.root)
                    self._loaders[workspace.root] = Loader(workspace, listener, self._on_error, len(workspaces))

    def _on_view(self, root: str, view: View, evaluations: Mapping[str, api.Evaluation]) -> None:
        with self._lock:
            self._loaded[root] = view, evaluations
            self._publish()

    def _publish(self) -> None:
        if self._current not in self._loaded:
            return
        view, own_evaluations = self._loaded[self._current]
        evaluations = dict(own_evaluations)
        agents: list[Agent] = []
        needs: list[Need] = []
        repositories = []
        for root, (other, its_evaluations) in sorted(self._loaded.items()):
            name = self._names[root]
            evaluations |= its_evaluations
            agents += (agent._replace(repository=name) for agent in other.agents)
            needs += (_located(need, name) for need in other.needs)
            present = sum(agent.session.state != GONE for agent in other.agents)
            repositories.append(Repository(name, root, other.board, other.is_done, present, len(other.needs)))
        needs.sort(key=lambda need: need.since)
        view = view._replace(agents=agents, needs=needs, repositories=repositories)
        self._listener(view._replace(repository=self._names[self._current]), evaluations)

    def show_repository_of(self, worktree: str) -> None:
        with self._lock:
            for root, (_, evaluations) in self._loaded.items():
                if (worktree == root or worktree in evaluations) and root != self._current:
                    self._current = root
                    self._publish()

    def reload(self) -> None:
        with self._lock:
            if loader := self._loaders.get(self._current):
                loader.reload()

    def stop(self) -> None:
        self._stopped.set()
        with self._lock:
            loaders = list(self._loaders.values())
        for loader in loaders:
            loader.stop()
