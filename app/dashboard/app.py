"""The Textual app. It wires the panes to the workspace; all that is slow happens on other threads."""

from __future__ import annotations

import asyncio
import os
import signal
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from gatedeck import styles
from gatedeck.app.dashboard import external_keys
from gatedeck.app.dashboard.action_runner import ActionRunner
from gatedeck.app.dashboard.detail_loader import DetailLoader
from gatedeck.app.dashboard.keys import KEYS, PANE_KEYS, every_key, footer_keys
from gatedeck.app.dashboard.selection import agent_of
from gatedeck.app.dashboard.type_ahead import TypeAhead
from gatedeck.app.settings import Settings, bad_settings
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import Need
from gatedeck.domain.model.board import RUNNING, Board, GateStatus
from gatedeck.domain.text import literal
from gatedeck.widgets.agents_pane import AgentsPane
from gatedeck.widgets.colours import Colours
from gatedeck.widgets.decisions_pane import DecisionsPane
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.gates_pane import GatesPane
from gatedeck.widgets.history_pane import HistoryPane
from gatedeck.widgets.key_bar import KeyBar
from gatedeck.widgets.keys import key_names, moved
from gatedeck.widgets.plan_pane import PlanPane
from gatedeck.widgets.queue_pane import QueuePane
from gatedeck.widgets.row_list import RowList
from gatedeck.widgets.summary_bar import SummaryBar
from gatedeck.widgets.view import Narrowing, View
from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

# All that judges is imported only once the first picture is up.
if TYPE_CHECKING:
    from gatedeck.app.dashboard.details import Detail
    from gatedeck.app.dashboard.loader import Loader
    from gatedeck.widgets.form_dialog import Answer, Form

_FIRST_VIEW_SECONDS = 0.15
_LIVE_SECONDS = 0.25
_AGE_SECONDS = 5
_QUIT_SECONDS = 8
_WIDE = 80


def _jumps() -> Any:
    from gatedeck.app.dashboard.palette import Jumps

    return Jumps


class Dashboard(App[None]):
    CSS_PATH = os.path.join(os.path.dirname(styles.__file__), "dashboard.tcss")
    BINDINGS = KEYS
    COMMANDS = App.COMMANDS | {_jumps}
    ALLOW_IN_MAXIMIZED_VIEW = "SummaryBar, KeyBar"
    AUTO_FOCUS = "#gates"
    TITLE = "gatedeck"

    def __init__(self, folder: str, settings: Settings, first_look: Future[View | None] | None = None) -> None:
        """`first_look` may give the first view sooner than this process could."""
        super().__init__()
        self._folder, self._settings, self._first_look = folder, settings, first_look
        self._keys = every_key(self._settings.keys)
        if self._settings.theme not in self.available_themes:
            raise bad_settings(
                f"there is no theme '{self._settings.theme}'; choose from {', '.join(self.available_themes)}"
            )
        self.theme = self._settings.theme
        self.failure: Exception | None = None
        self.view = View(Board())
        self._evaluations: Mapping[str, api.Evaluation] = {}
        self._plan, self._gates, self._agents, self._queue = PlanPane(), GatesPane(), AgentsPane(), QueuePane()
        self._history, self._decisions = HistoryPane(), DecisionsPane()
        self._lists = (self._plan, self._gates, self._history, self._decisions, self._agents, self._queue)
        self._detail, self._summary, self._key_bar = DetailPane("detail"), SummaryBar(), KeyBar()
        self.type_ahead = TypeAhead(self._key_bar, self.post_message)
        self._panes = Horizontal(id="panes", classes="-on-the-right")
        self._current: RowList = self._gates.add_class("-current", update=False)
        self._loader: Loader | None = None
        self._detail_loader = DetailLoader(lambda detail: self.later(self._show_detail, detail), self.crash)
        self._action_runner = ActionRunner(self)
        self._asked_to_quit = float("-inf")

    def compose(self) -> ComposeResult:
        yield Colours()
        yield self._summary
        with self._panes:
            yield Vertical(self._plan, self._history, self._decisions, self._agents, id="left")
            yield Vertical(self._queue, self._gates, self._detail, id="right")
        yield self._key_bar

    def on_mount(self) -> None:
        self._fit(self.size.width)
        if self._settings.keys:
            self.set_keymap(self._settings.keys)
        self._live_timer = self.set_interval(_LIVE_SECONDS, self._explain, pause=True)
        self.set_interval(_AGE_SECONDS, self._age)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        if self._first_look:
            # An empty picture would only put off the real one.
            wait([self._first_look], _FIRST_VIEW_SECONDS)
            self._first_look.add_done_callback(lambda look: self.later(self._begin, look.result()))
        else:
            self._begin(None)

    def _begin(self, view: View | None) -> None:
        if view:
            self._show(view, {})
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        from gatedeck.app.dashboard.loader import Loader

        try:
            self._loader = Loader(self.workspace, partial(self.later, self._show), self.crash)
        except (GatedeckError, OSError) as error:
            self.crash(error)

    @cached_property
    def workspace(self) -> api.Workspace:

        return api.Workspace.open(self._folder)

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size.width)

    def _fit(self, width: int) -> None:
        """Textual's breakpoints apply only after the first picture, and then style every widget again."""
        for screen in self.screen_stack[:1]:
            screen.set_class(width < _WIDE, "-narrow")
        for pane in self._lists:
            pane.border_subtitle = "0-5 other panes" if width < _WIDE else None

    def on_unmount(self) -> None:
        self._action_runner.finish()
        if self._loader:
            self._loader.stop()
        self._detail_loader.stop()

    def hang_up(self, *_: object) -> None:
        """Without its terminal, Textual waits for ever to write. So only what was begun here is wound up."""
        self._action_runner.finish()
        os._exit(128 + signal.SIGHUP)

    def later(self, callback: Callable[..., Any], *args: object) -> None:
        """From any thread: call this on the app's own, unless the app has ended."""
        self.post_message(events.Callback(partial(callback, *args)))

    def crash(self, error: Exception) -> None:
        self.failure = error
        self.later(self.exit)

    # Looking

    def reload(self) -> None:
        if self._loader:
            self._loader.reload()

    def _age(self) -> None:
        for pane in (self._plan, self._agents, self._queue) if self.view.agents else ():
            pane.refresh()

    def _show(self, view: View, evaluations: Mapping[str, api.Evaluation]) -> None:
        before, self.view, self._evaluations = self.view, view, evaluations
        if view == before:
            return
        if before.board == Board():
            self.call_after_refresh(self.type_ahead.release)
        else:
            known = {need.key for need in before.needs}
            self._announce([need for need in view.needs if need.key not in known])
        self._panes.set_class(bool(view.agents) or any(need.kind != "gate" for need in view.needs), "-with-agents")
        self._summary.show(view)
        for pane in (self._plan, self._agents, self._queue, self._decisions):
            pane.show(view, Narrowing())
        self._narrow()
        self._selection_changed()
        self._warn_of_changes()

    def _announce(self, arrivals: Sequence[Need]) -> None:
        if arrivals and self._settings.bell:
            self.bell()
            self._action_runner.in_thread(lambda cancel: api.tmux.announce(arrivals[0].text))

    def _warn_of_changes(self) -> None:
        dialog: Any = self.screen
        if hasattr(dialog, "form"):
            dialog.warn_if_changed(self.view.board)

    def _narrow(self) -> None:
        narrowing = self._plan.narrowing(self.view)
        for pane in (self._gates, self._history):
            pane.show(self.view, narrowing)

    def on_row_list_selected(self, message: RowList.Selected) -> None:
        if message.pane.has_focus:
            self._make_current(message.pane)
        if message.pane is self._plan:
            self._narrow()
        self._selection_changed()

    def on_descendant_focus(self) -> None:
        self._show_keys()

    def _make_current(self, pane: RowList) -> None:
        if pane is not self._current:
            self._current.remove_class("-current").refresh()
            self._current = pane.add_class("-current")
            self._panes.set_class(pane in (self._gates, self._queue), "-on-the-right")

    @property
    def _focused_pane(self) -> RowList | DetailPane:
        return self._detail if self.focused is self._detail else self._current

    @property
    def _is_running_gates(self) -> bool:
        return self._action_runner.is_busy and any(status.state == RUNNING for status in self.view.board.gates)

    def _show_keys(self) -> None:
        if self.view.board == Board():
            return
        pane = self._focused_pane
        names = ["stop"] if self._is_running_gates else []
        names += footer_keys(self._current.item, self.view, pane.id or "")
        names += ["needs-you", "help", "quit"] if self.view.needs and pane in self._lists[:4] else ["help", "quit"]
        pairs = (name.partition("=") for name in names)
        keys = [replace(self._keys[name], description=word or self._keys[name].description) for name, _, word in pairs]
        self._key_bar.show([*keys[:-2], Binding(self.COMMAND_PALETTE_BINDING, "", "find"), *keys[-2:]])

    def _selection_changed(self) -> None:
        item = self._current.item
        is_live = (isinstance(item, GateStatus) and item.state == RUNNING) or agent_of(item, self.view)
        (self._live_timer.resume if is_live else self._live_timer.pause)()
        self._show_keys()
        self._explain()

    def _explain(self) -> None:
        if self._loader:
            self._detail_loader.explain(self._current.item, self.view, self._evaluations)

    def _show_detail(self, detail: Detail) -> None:
        self._detail.show(detail.title, detail.sections, follow=detail.follow)

    # ActionRunner

    def tell(self, message: str, is_bad: bool = False) -> None:
        self.clear_notifications()
        severity = "warning" if is_bad else "information"
        self.notify(literal(message), severity=severity, timeout=8 if is_bad else 3, markup=False)  # type: ignore[arg-type]

    async def on_event(self, event: events.Event) -> None:
        is_early_quit = (
            self.view.board == Board() and isinstance(event, events.Key) and event.key == self._keys["quit"].key
        )
        if is_early_quit or not self.type_ahead.takes(event):
            await super().on_event(event)

    async def ask(self, form: Form, on_answer: Callable[[Answer | None], None]) -> None:
        from gatedeck.widgets.form_dialog import FormDialog

        if form.sections and self.type_ahead.drop_enter():
            form = form._replace(
                complaint=form.complaint or "Read this first; an Enter from before it was shown does not count."
            )
        dialog = FormDialog(form)
        self.clear_notifications()
        await self.push_screen(dialog, on_answer)
        dialog.call_after_refresh(self.type_ahead.release)

    @property
    def marked(self) -> list[GateStatus]:
        return self._gates.marked if self._current is self._gates else []

    def unmark(self, status: GateStatus | None) -> None:
        self._gates.unmark(status)

    def action_intend(self, name: str) -> None:
        if not self.type_ahead.is_astray:
            self._action_runner.intend(name, self._current.item)

    async def action_quit(self) -> None:
        loss = ""
        if self._is_running_gates:
            loss = "A gate is running. Quit again to stop it."
        elif self._action_runner.has_unsent_text:
            loss = "Some text that you typed is not saved. Quit again to drop it."
        if loss and time.monotonic() - self._asked_to_quit > _QUIT_SECONDS:
            self._asked_to_quit = time.monotonic()
            self.tell(loss, True)
        else:
            self.exit()

    def action_help_quit(self) -> None:
        closing = "Esc closes this" if len(self.screen_stack) > 1 else f"{key_names(self._keys['quit'])[0]} quits"
        self.tell(f"{closing}.")

    def action_cancel_runs(self) -> None:
        if not self._action_runner.is_busy:
            self.tell("This dashboard is running nothing.", True)
        self._action_runner.cancel()

    def action_edit(self) -> None:
        external_keys.edit(self, self._current.item)

    def action_open(self) -> None:
        external_keys.open_assets(self, self._action_runner, self._current.item)

    def action_copy(self) -> None:
        external_keys.copy(self, self._action_runner, self._current.item)

    # Getting around

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Under a dialog the keys are the dialog's, and during a search `n` and `N` are the search's."""
        is_searching = self.focused is self._detail and self._detail.filter
        if is_searching and parameters in (("setup.add",), ("setup.direct",)):
            return False
        return len(self.screen_stack) == 1 or action in ("focus_next", "focus_previous")

    def action_focus_pane(self, name: str) -> None:
        pane = next((pane for pane in self._lists if pane.id == name), self._detail)
        if isinstance(pane, RowList):
            self._narrow()
            self._make_current(pane)
        if self.screen.maximized:
            self.screen.maximize(pane, container=False)
        self.screen.set_focus(pane)

    def go_to(self, name: str, row_key: str) -> None:
        if name == "gates":
            self._plan.action_jump(0)
        self.action_focus_pane(name)
        self._current.go_to(row_key)

    def action_next_need(self) -> None:
        if not self.view.needs:
            self.tell("Nothing waits for you.")
            return
        is_there = self._current is self._queue
        self.action_focus_pane("needs-you")
        self._queue.go_to_next(from_the_top=not is_there)

    def action_enter(self) -> None:
        if (agent := agent_of(self._current.item, self.view)) is None:
            self.action_focus_pane("detail")
            return

        def jump(cancel: object) -> None:
            api.tmux.jump_to(agent)
            if api.tmux.is_popup():
                self.later(self.exit)

        self._action_runner.in_thread(jump)

    def action_zoom(self) -> None:
        if self.screen.maximized:
            self.screen.minimize()
        elif self.focused:
            self.screen.maximize(self.focused, container=False)

    def action_filter(self) -> None:
        self.type_ahead.begin_filter(self._focused_pane)

    async def action_back(self) -> None:
        pane = self._focused_pane
        if pane.filter:
            pane.set_filter("")
        elif pane is self._gates and self._gates.marked:
            self._gates.unmark()
        elif pane is self._detail:
            self.action_focus_pane(self._current.id or "")
        else:
            self.screen.minimize()

    def action_help(self) -> None:
        from gatedeck.widgets.help_screen import HelpScreen

        own = ["Details"] if self.focused is self._detail else [(self._current.id or "").title(), "Every list"]
        groups = {name: PANE_KEYS[name] for name in own if name in PANE_KEYS} | {"Everywhere": KEYS}
        self.push_screen(HelpScreen({name: moved(group, self._settings.keys) for name, group in groups.items()}))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for binding in moved(KEYS, {}):
            yield SystemCommand(
                binding.description.capitalize(), binding.tooltip, partial(self.run_action, binding.action)
            )
        yield SystemCommand("Theme", "Choose a theme", self.action_change_theme)
