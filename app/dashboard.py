"""The Textual app. It wires the panes to the workspace; all that is slow happens on other threads."""

import asyncio
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any

from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported, SystemCommand
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Input

from ..domain.board import RUNNING, Board, GateStatus, MissionStatus
from ..domain.decisions import read_decisions
from ..domain.errors import GatedeckError
from ..domain.evaluation import Evaluation
from ..domain.model import Problem
from ..domain.planning import mermaid
from ..domain.timeline import history
from ..domain.words import literal
from ..domain.workspace import Workspace
from ..widgets.decisions_pane import DecisionsPane
from ..widgets.detail_pane import DetailPane
from ..widgets.form_dialog import Answer, Form, FormDialog
from ..widgets.gates_pane import GatesPane
from ..widgets.help_screen import HelpScreen
from ..widgets.history_pane import HistoryPane
from ..widgets.key_bar import KeyBar
from ..widgets.plan_pane import PlanPane
from ..widgets.row_list import RowList
from ..widgets.summary_bar import SummaryBar
from ..widgets.view import Narrowing, View
from .acting import Acting
from .background import Latest
from .details import detail_of, place_of
from .keys import KEYS, footer_keys
from .outside import fill_tmux_buffer, run_editor
from .watcher import Watcher

_SETTLE_SECONDS = 0.03
_LOG_SECONDS = 0.2
_SHORTEST_POLL_SECONDS = 3
# Polling is the backstop for changes that no watch saw; it may take this share of the time.
_POLLING_SHARE = 1 / 200


class Dashboard(App[None]):
    CSS_PATH = str(files("gatedeck.styles") / "dashboard.tcss")
    BINDINGS = KEYS
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (80, "-wide")]
    AUTO_FOCUS = "#gates"
    TITLE = "gatedeck"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.failure: Exception | None = None
        self._view = View(Board())
        self._evaluation: Evaluation | None = None
        self._plan, self._gates, self._history = PlanPane(), GatesPane(), HistoryPane()
        self._lists: list[RowList] = [self._plan, self._gates, self._history, DecisionsPane()]
        self._detail, self._summary, self._key_bar = DetailPane("detail"), SummaryBar(), KeyBar()
        self._filter = Input(id="filter", placeholder="filter", compact=True)
        self._panes = Horizontal(id="panes", classes="-on-gates")
        self._current: RowList = self._gates
        self._narrowing = Narrowing()
        self._acting = Acting(self)
        self._next_poll = 0.0
        self._typed_ahead: list[events.Key] | None = None

    def compose(self) -> ComposeResult:
        yield self._summary
        with self._panes:
            yield Vertical(*(pane for pane in self._lists if pane is not self._gates), id="left")
            yield Vertical(self._gates.add_class("-current"), self._detail, id="right")
        yield self._filter
        yield self._key_bar

    def on_mount(self) -> None:
        self._loader = Latest(self.crash, _SETTLE_SECONDS)
        # An evaluation works things out as it is asked, so one thread alone may ask it.
        self._explainer = Latest(self.crash)
        self._watcher = Watcher(self.workspace.root, self.reload)
        self._log_timer = self.set_interval(_LOG_SECONDS, self._explain, pause=True)
        self.set_interval(1, self._poll)
        for ending in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(ending, self.exit)
        self.reload()

    def on_unmount(self) -> None:
        self._acting.finish()
        self._loader.stop()
        self._explainer.stop()
        self._watcher.stop()

    def later(self, callback: Callable[..., Any], *args: object) -> None:
        """From any thread: call this on the app's own, unless the app has ended."""
        self.post_message(events.Callback(partial(callback, *args)))

    def crash(self, error: Exception) -> None:
        self.failure = error
        self.later(self.exit)

    # Looking

    def reload(self) -> None:
        self._loader.request(self._load)

    def _poll(self) -> None:
        if time.monotonic() >= self._next_poll or any(status.state == RUNNING for status in self._view.board.gates):
            self._next_poll = time.monotonic() + _SHORTEST_POLL_SECONDS
            self.reload()

    def _load(self) -> None:
        began = time.thread_time()
        try:
            evaluation = self.workspace.evaluate()
            view = View(
                evaluation.board, history(self.workspace, evaluation.ledger), read_decisions(self.workspace.storage)
            )
        except (GatedeckError, OSError) as error:
            self.later(self._show, View(Board(problems=[Problem("error", ".", None, str(error))])), None)
            return
        self.later(self._show, view, evaluation)
        self._next_poll = time.monotonic() + max(
            _SHORTEST_POLL_SECONDS, min(60, (time.thread_time() - began) / _POLLING_SHARE)
        )
        if self._watcher.follow(self.workspace.git.layout.git_dir, evaluation.facts.tree.ignored):
            self.reload()

    def _show(self, view: View, evaluation: Evaluation | None) -> None:
        self._evaluation = evaluation
        if view != self._view:
            self._view = view
            self._summary.show(view.board)
            self._plan.show(view, Narrowing())
            self._narrow(always=True)
        self._selection_changed()

    def _narrow(self, *, always: bool = False) -> None:
        narrowing = self._plan.narrowing(self._view)
        if always or narrowing != self._narrowing:
            self._narrowing = narrowing
            for pane in self._lists[1:]:
                pane.show(self._view, narrowing)

    def on_row_list_selected(self, message: RowList.Selected) -> None:
        if message.pane.has_focus:
            self._make_current(message.pane)
        if message.pane is self._plan:
            self._narrow()
        self._selection_changed()

    def _make_current(self, pane: RowList) -> None:
        if pane is not self._current:
            self._current.remove_class("-current")
            self._current = pane.add_class("-current")
            self._panes.set_class(pane is self._gates, "-on-gates")

    def _selection_changed(self) -> None:
        item, board = self._current.item, self._view.board
        if board == Board():
            return
        running = any(status.state == RUNNING for status in board.gates)
        self._key_bar.show(
            footer_keys(item, has_missions=bool(board.missions), running=running and self._acting.is_busy)
        )
        (self._log_timer.resume if isinstance(item, GateStatus) and item.state == RUNNING else self._log_timer.pause)()
        self._explain()

    def _explain(self) -> None:
        item, evaluation = self._current.item, self._evaluation

        def explain() -> None:
            with suppress(GatedeckError, OSError):
                title, sections, follow = detail_of(item, evaluation)
                self.later(partial(self._detail.show, title, sections, follow=follow))

        self._explainer.request(explain)

    # Acting

    def tell(self, message: str, is_bad: bool = False) -> None:
        self.clear_notifications()
        self.notify(
            literal(message), severity="warning" if is_bad else "information", timeout=8 if is_bad else 3, markup=False
        )

    async def on_event(self, event: events.Event) -> None:
        if self._typed_ahead is not None and isinstance(event, events.Key) and not event.is_forwarded:
            self._typed_ahead.append(event)
        else:
            await super().on_event(event)

    def hold_keys(self) -> None:
        """What is typed before a dialog is up is meant for it, and must not be taken for commands."""
        self._typed_ahead = self._typed_ahead or []

    def release_keys(self, replay: bool) -> None:
        held, self._typed_ahead = self._typed_ahead or [], None
        for key in held if replay else ():
            self.post_message(events.Key(key.key, key.character))

    async def ask(self, form: Form, on_answer: Callable[[Answer | None], None]) -> None:
        dialog = FormDialog(form)
        await self.push_screen(dialog, on_answer)
        dialog.call_after_refresh(self.release_keys, True)

    def action_intend(self, name: str) -> None:
        self._acting.intend(name, self._current.item)

    def action_cancel_runs(self) -> None:
        self._acting.cancel()

    def action_edit(self) -> None:
        if (place := place_of(self._current.item)) is None:
            self.tell("This has no file to edit.", True)
            return
        with suppress(SuspendNotSupported), self.suspend():
            try:
                run_editor(self.workspace.storage.path(place[0]), place[1])
            except GatedeckError as error:
                self.tell(str(error), True)
        self.reload()

    def action_copy(self) -> None:
        item = self._current.item
        text = (
            mermaid(item)
            if isinstance(item, MissionStatus)
            else getattr(item, "next", None) or getattr(item, "id", str(item or ""))
        )
        self.copy_to_clipboard(text)
        self._acting.in_thread(lambda cancel: fill_tmux_buffer(text))
        self.tell("Copied the graph, as Mermaid." if isinstance(item, MissionStatus) else f"Copied: {text}")

    # Getting around

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Under a dialog, the keys are the dialog's."""
        return len(self.screen_stack) == 1 or action in ("focus_next", "focus_previous")

    def action_focus_pane(self, name: str) -> None:
        pane = next((pane for pane in self._lists if pane.id == name), self._detail)
        if isinstance(pane, RowList):
            self._narrow()
            self._make_current(pane)
        if self.screen.maximized:
            self.screen.maximize(pane, container=False)
        self.screen.set_focus(pane)

    def action_zoom(self) -> None:
        if self.screen.maximized:
            self.screen.minimize()
        elif self.focused:
            self.screen.maximize(self.focused, container=False)

    def action_filter(self) -> None:
        self.screen.minimize()
        self._filter.value = self._current.filter
        self.screen.set_focus(self._filter.add_class("-open"))

    def _set_filter(self, text: str) -> None:
        self._current.filter = text
        self._current.rebuild()
        self._current.post_message(RowList.Selected(self._current))

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._filter and self._filter.has_class("-open"):
            self._set_filter(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._filter.remove_class("-open")
        self.screen.set_focus(self._current)

    async def action_back(self) -> None:
        if self.focused is not self._detail:
            self._set_filter("")
        self._filter.remove_class("-open")
        self.action_focus_pane(self._current.id or "")

    def action_help(self) -> None:
        own = [*vars(type(self._current)).get("BINDINGS", ()), *RowList.BINDINGS]
        self.push_screen(HelpScreen(DetailPane.BINDINGS if self.focused is self._detail else own, KEYS))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for binding in KEYS:
            if isinstance(binding, Binding):
                yield SystemCommand(
                    binding.description.capitalize(), binding.tooltip, partial(self.run_action, binding.action)
                )
        yield SystemCommand("Theme", "Choose a theme", self.action_change_theme)


def open_dashboard(workspace: Workspace) -> int:
    app = Dashboard(workspace)
    app.run()
    if app.failure:
        raise app.failure
    return 70 if app.return_code else 0
