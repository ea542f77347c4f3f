"""The Textual app. It connects the panes to the workspace, and leaves all slow work to other threads."""

from __future__ import annotations

import asyncio
import os
import signal
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from gatedeck import styles
from gatedeck.app.dashboard import external_keys
from gatedeck.app.dashboard.action_runner import ActionRunner
from gatedeck.app.dashboard.detail_loader import DetailLoader
from gatedeck.app.dashboard.footer import footer_bindings
from gatedeck.app.dashboard.keys import KEYS, every_key, help_groups
from gatedeck.app.dashboard.panes import Panes
from gatedeck.app.dashboard.selection import agent_of, awaits_review, worktree_of
from gatedeck.app.dashboard.type_ahead import TypeAhead
from gatedeck.app.settings import Settings, bad_settings
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import Need
from gatedeck.domain.model.board import RUNNING, Board, GateStatus
from gatedeck.domain.text import literal
from gatedeck.widgets.colours import Colours
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.key_bar import KeyBar
from gatedeck.widgets.keys import READING_SECONDS, key_names, remapped
from gatedeck.widgets.message_bar import MessageBar
from gatedeck.widgets.row_list import RowList
from gatedeck.widgets.summary_bar import SummaryBar
from gatedeck.widgets.view import View
from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.geometry import Size
from textual.screen import Screen

# The dashboard draws its first frame before it imports the evaluation code.
if TYPE_CHECKING:
    from gatedeck.app.dashboard.all_loader import AllLoader
    from gatedeck.app.dashboard.details import Detail
    from gatedeck.app.dashboard.loader import Loader
    from gatedeck.domain.model.review import ReviewDraft, ReviewPage
    from gatedeck.widgets.form_dialog import Answer, Form

_FIRST_VIEW_SECONDS = 0.15
_LIVE_SECONDS = 0.25
_AGE_SECONDS = 5
_QUIT_SECONDS = 8
_TWO_COLUMN_WIDTH = 80


def _jump_provider() -> Any:
    from gatedeck.app.dashboard.palette import Jumps

    return Jumps


class Dashboard(App[None]):
    CSS_PATH = os.path.join(os.path.dirname(styles.__file__), "dashboard.tcss")
    BINDINGS = KEYS
    COMMANDS = App.COMMANDS | {_jump_provider}
    ALLOW_IN_MAXIMIZED_VIEW = "SummaryBar, MessageBar, KeyBar"
    AUTO_FOCUS = "#gates"
    TITLE = "gatedeck"

    def __init__(
        self, folder: str, settings: Settings, first_view: Future[View | None] | None = None, *, of_all: bool = False
    ) -> None:
        """`first_view` comes from a child process, which may have it sooner than this one could."""
        super().__init__()
        self._folder = folder
        self._settings = settings
        self._first_view = first_view
        self._of_all = of_all
        # The selected row's key, and since when it has been selected.
        self._selection: tuple[object, float] = (None, 0)
        self._keys = every_key(settings.keys)
        if settings.theme not in self.available_themes:
            raise bad_settings(f"there is no theme '{settings.theme}'; choose from {', '.join(self.available_themes)}")
        self.theme = settings.theme
        self.failure: Exception | None = None
        self.view = View(Board())
        self._evaluations: Mapping[str, api.Evaluation] = {}
        self._panes = Panes()
        self._summary = SummaryBar()
        self._messages = MessageBar()
        self._key_bar = KeyBar()
        self.type_ahead = TypeAhead(self._key_bar, self.post_message)
        self._loader: Loader | AllLoader | None = None
        self._detail_loader = DetailLoader(lambda detail: self.later(self._show_detail, detail), self.crash)
        self._action_runner = ActionRunner(self)
        self._asked_to_quit = float("-inf")

    def compose(self) -> ComposeResult:
        yield Colours()
        yield self._summary
        yield from self._panes.compose()
        yield self._messages
        yield self._key_bar

    def on_mount(self) -> None:
        self._fit(self.size)
        if self._settings.keys:
            self.set_keymap(self._settings.keys)
        self._live_timer = self.set_interval(_LIVE_SECONDS, self._load_details, pause=True)
        self.set_interval(_AGE_SECONDS, self._refresh_ages)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        if self._first_view:
            # Drawing an empty frame would only delay the real one.
            wait([self._first_view], _FIRST_VIEW_SECONDS)
            self._first_view.add_done_callback(lambda future: self.later(self._begin, future.result()))
        else:
            self._begin(None)

    def _begin(self, view: View | None) -> None:
        if view:
            self._show(view, {})
        self.call_after_refresh(self._start_loader)

    def _start_loader(self) -> None:
        from gatedeck.app.dashboard.all_loader import AllLoader
        from gatedeck.app.dashboard.loader import Loader

        loader_class = AllLoader if self._of_all else Loader
        try:
            self._loader = loader_class(self.workspace, partial(self.later, self._show), self.crash)
            if self.workspace.is_in_use():
                api.register_repository(self.workspace)
        except (GatedeckError, OSError) as error:
            self.crash(error)

    @cached_property
    def _first_workspace(self) -> api.Workspace:
        return api.Workspace.open(self._folder)

    @property
    def workspace(self) -> api.Workspace:
        """The dashboard's own or, with `--all`, that of the repository whose board is shown."""
        for repository in self.view.repositories:
            if repository.id == self.view.repository:
                return api.Workspace(repository.worktree)
        return self._first_workspace

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size)

    def _fit(self, size: Size) -> None:
        """Fits the layout to a size. Textual's breakpoints apply only after the first frame, and restyle it all."""
        is_narrow = size.width < _TWO_COLUMN_WIDTH
        if self.screen_stack:
            self.screen_stack[0].set_class(is_narrow, "-narrow")
        self._panes.fit(size.height)
        for pane in self._panes.lists:
            pane.border_subtitle = "0-5 other panes" if is_narrow else None

    def on_unmount(self) -> None:
        self._action_runner.finish()
        if self._loader:
            self._loader.stop()
        self._detail_loader.stop()

    def hang_up(self, *_: object) -> None:
        """Stops the running actions and exits at once. Without its terminal, Textual would wait for ever to write."""
        self._action_runner.finish()
        os._exit(128 + signal.SIGHUP)

    def later(self, callback: Callable[..., Any], *args: object) -> None:
        """Schedules a call on the app's thread, from any thread. The call is dropped if the app has ended."""
        self.post_message(events.Callback(partial(callback, *args)))

    def crash(self, error: Exception) -> None:
        self.failure = error
        self.later(self.exit)

    # Showing the view

    def reload(self) -> None:
        if self._loader:
            self._loader.reload()

    def _refresh_ages(self) -> None:
        if self.view.agents:
            for pane in (self._panes.plan, self._panes.agents, self._panes.queue):
                pane.refresh()

    def _show(self, view: View, evaluations: Mapping[str, api.Evaluation]) -> None:
        before = self.view
        self.view = view
        self._evaluations = evaluations
        if view == before:
            return
        if before.board == Board():
            self.call_after_refresh(self.type_ahead.replay)
        else:
            known = {need.key for need in before.needs}
            self._announce([need for need in view.needs if need.key not in known])
        self._summary.show(view)
        self._panes.show(view)
        if before.board == Board() and view.agents:
            self.action_focus_pane("needs-you" if view.needs else "agents")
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

    def on_row_list_selected(self, message: RowList.Selected) -> None:
        if message.pane.has_focus:
            self._panes.make_current(message.pane)
        if message.pane is self._panes.plan:
            self._panes.narrow(self.view)
        self._selection_changed()

    def on_descendant_focus(self) -> None:
        self._show_keys()

    @property
    def _focused_pane(self) -> RowList | DetailPane:
        return self._panes.detail if self.focused is self._panes.detail else self._panes.current

    @property
    def _is_running_gates(self) -> bool:
        return self._action_runner.is_busy and any(status.state == RUNNING for status in self.view.board.gates)

    def _show_keys(self) -> None:
        if self.view.board == Board():
            return
        pane_id = self._focused_pane.id or ""
        *keys, help_key, quit_key = footer_bindings(
            self._keys, self._panes.current.item, self.view, pane_id, can_stop=self._is_running_gates
        )
        self._key_bar.show([*keys, Binding(self.COMMAND_PALETTE_BINDING, "", "find"), help_key, quit_key])

    def _selection_changed(self) -> None:
        item = self._panes.current.item
        if (selected := (self._panes.current.id, getattr(item, "id", None))) != self._selection[0]:
            self._selection = (selected, time.monotonic())
        if self._loader and worktree_of(item):
            self._loader.show_repository_of(worktree_of(item))
        is_running = isinstance(item, GateStatus) and item.state == RUNNING
        if is_running or agent_of(item, self.view):
            self._live_timer.resume()
        else:
            self._live_timer.pause()
        self._show_keys()
        self._load_details()

    def _load_details(self) -> None:
        if self._loader:
            self._detail_loader.explain(self._panes.current.item, self.view, self._evaluations)

    def _show_detail(self, detail: Detail) -> None:
        self._panes.detail.show(detail.title, detail.sections, follow=detail.follow)

    # Actions and dialogs

    def tell(self, message: str, is_bad: bool = False) -> None:
        if bars := self.screen.query(MessageBar):
            bars.first().show(message, is_bad=is_bad)
            return
        # A dialog has no bar of its own.
        self.clear_notifications()
        self.notify(literal(message), severity="warning" if is_bad else "information", markup=False)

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
        self._messages.clear()
        await self.push_screen(dialog, on_answer)
        dialog.call_after_refresh(self.type_ahead.replay)

    async def open_review(
        self,
        page: ReviewPage,
        save_draft: Callable[[ReviewDraft], None],
        complaint: str,
        on_choice: Callable[[str | None], None],
    ) -> None:
        from gatedeck.widgets.review.screen import ReviewScreen

        screen = ReviewScreen(page, save_draft, complaint)
        self._messages.clear()
        await self.push_screen(screen, on_choice)
        screen.call_after_refresh(self.type_ahead.replay)

    @property
    def marked(self) -> list[GateStatus]:
        return self._panes.gates.marked if self._panes.current is self._panes.gates else []

    @property
    def has_shown_selection(self) -> bool:
        """Whether the selected row has been on screen long enough for a key to be meant for it."""
        return time.monotonic() - self._selection[1] > READING_SECONDS

    def unmark(self, status: GateStatus | None) -> None:
        self._panes.gates.unmark(status)

    def action_perform(self, name: str) -> None:
        item = self._panes.current.item
        if name in ("decide.approve", "decide.reject") and awaits_review(item) and not self.marked:
            name = "review.review"
        if not self.type_ahead.is_discarding:
            self._action_runner.perform(name, item)

    async def action_quit(self) -> None:
        warning = ""
        if self._is_running_gates:
            warning = "A gate is running. Quit again to stop it."
        elif self._action_runner.has_unsent_text:
            warning = "Some text that you typed is not saved. Quit again to drop it."
        if warning and time.monotonic() - self._asked_to_quit > _QUIT_SECONDS:
            self._asked_to_quit = time.monotonic()
            self.tell(warning, True)
        else:
            self.exit()

    def action_help_quit(self) -> None:
        if len(self.screen_stack) > 1:
            self.tell("Esc closes this.")
        else:
            self.tell(f"{key_names(self._keys['quit'])[0]} quits.")

    def action_cancel_runs(self) -> None:
        if not self._action_runner.is_busy:
            self.tell("This dashboard is running nothing.", True)
        self._action_runner.cancel()

    def action_edit(self) -> None:
        external_keys.edit(self, self._panes.current.item)

    def action_open(self) -> None:
        external_keys.open_assets(self, self._action_runner, self._panes.current.item)

    def action_copy(self) -> None:
        external_keys.copy(self, self._action_runner, self._panes.current.item)

    # Navigation

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Disables the app's keys while a dialog is open, and leaves `n` and `N` to a search in the details."""
        is_searching = self.focused is self._panes.detail and self._panes.detail.filter
        if is_searching and parameters in (("setup.add",), ("setup.direct",)):
            return False
        return len(self.screen_stack) == 1 or action in ("focus_next", "focus_previous")

    def action_focus_pane(self, name: str) -> None:
        pane = self._panes.named(name)
        if isinstance(pane, RowList):
            self._panes.narrow(self.view)
            self._panes.make_current(pane)
        if self.screen.maximized:
            self.screen.maximize(pane, container=False)
        self.screen.set_focus(pane)

    def go_to(self, name: str, row_key: str) -> None:
        if name == "gates":
            self._panes.plan.action_jump(0)
        self.action_focus_pane(name)
        self._panes.current.go_to(row_key)

    def action_next_need(self) -> None:
        if not self.view.needs:
            self.tell("Nothing waits for you.")
            return
        is_there = self._panes.current is self._panes.queue
        self.action_focus_pane("needs-you")
        self._panes.queue.go_to_next(from_the_top=not is_there)

    def action_enter(self) -> None:
        if self._panes.current is self._panes.queue and awaits_review(self._panes.queue.item):
            self.action_perform("review.review")
            return
        agent = agent_of(self._panes.current.item, self.view)
        if agent is None or (agent.launch and not agent.session.pane):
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
        elif pane is self._panes.gates and self._panes.gates.marked:
            self._panes.gates.unmark()
        elif pane is self._panes.detail:
            self.action_focus_pane(self._panes.current.id or "")
        else:
            self.screen.minimize()

    def action_help(self) -> None:
        from gatedeck.widgets.help_screen import HelpScreen

        self.push_screen(HelpScreen(help_groups(self._focused_pane.id or "", self._settings.keys)))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for binding in remapped(KEYS, {}):
            yield SystemCommand(
                binding.description.capitalize(), binding.tooltip, partial(self.run_action, binding.action)
            )
        yield SystemCommand("Theme", "Choose a theme", self.action_change_theme)
