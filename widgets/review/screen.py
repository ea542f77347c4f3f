"""The review screen: the page, a line to type a comment in, and the keys that end the review."""

import time
from collections.abc import Callable

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.definitions import PROJECT
from gatedeck.domain.model.review import LAND, LONGEST_COMMENT, SEND_BACK, Comment, ReviewDraft, ReviewPage
from gatedeck.domain.text import literal, one_line
from gatedeck.widgets.form_dialog import LineInput
from gatedeck.widgets.help_screen import HelpScreen
from gatedeck.widgets.key_bar import KeyBar
from gatedeck.widgets.keys import READING_SECONDS, remapped
from gatedeck.widgets.message_bar import MessageBar
from gatedeck.widgets.review.pane import ReviewPane
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, Label


class ReviewScreen(Screen[str]):
    """It ends with the reviewer's choice, or with nothing if they only close it."""

    AUTO_FOCUS = "ReviewPane"
    BINDINGS = [Binding("escape", "end_comment", show=False)]

    def __init__(self, page: ReviewPage, save_draft: Callable[[ReviewDraft], None], complaint: str = "") -> None:
        super().__init__()
        self._page, self._save_draft, self._complaint = page, save_draft, complaint
        self._pane = ReviewPane(page, self._on_draft)
        self._input = LineInput(compact=True, select_on_focus=False, max_length=LONGEST_COMMENT)
        self._progress, self._place = Label(classes="progress"), Label()
        self._comment_line = Horizontal(self._place, self._input, classes="comment")
        self._messages, self._key_bar = MessageBar(), KeyBar()
        self._comment: Comment | None = None
        self._shown_at = float("inf")

    def compose(self) -> ComposeResult:
        name = "" if self._page.work == PROJECT else f" {self._page.work}"
        title = Label(Content(literal(f" Review{name}  {self._page.title}")), classes="title")
        yield Horizontal(title, self._progress, classes="top")
        yield self._pane
        yield self._comment_line
        yield self._messages
        yield self._key_bar

    def on_mount(self) -> None:
        self._comment_line.display = False
        self._show_state()
        if self._complaint:
            self._messages.show(self._complaint, is_bad=True)
        self.call_after_refresh(self._note_shown)

    def _note_shown(self) -> None:
        self._shown_at = time.monotonic()

    def _show_state(self) -> None:
        self._progress.update(f" {self._pane.progress} ")
        keys = {binding.id: binding for binding in remapped(ReviewPane.BINDINGS, {})}
        keys["land"] = Binding(keys["land"].key, "", self._page.landing)
        first = ["send-back", "resolve", "land"] if self._pane.open_comments else ["land"]
        if self._pane.draft.comments:
            first = ["send-back"]
        if self._page.obstacle:
            first = [name for name in first if name != "land"]
        self._key_bar.show([keys[name] for name in (*first, "comment", "seen", "next-file", "range", "help", "close")])

    def _on_draft(self, draft: ReviewDraft) -> None:
        self._show_state()
        try:
            self._save_draft(draft)
        except (GatedeckError, OSError) as error:
            self._messages.show(f"Your comments are not saved: {error}", is_bad=True)

    def action_comment(self) -> None:
        self._comment = self._pane.comment_here()
        self._place.update(Content(literal(f" On {one_line(self._comment.place.rpartition('/')[2], 30)}: ")))
        self._input.value = literal(self._comment.text)
        self._input.action_end()
        self._comment_line.display = True
        self.set_focus(self._input)

    def action_end_comment(self) -> None:
        """Esc keeps the typed text too, so that no key loses it."""
        if self._comment:
            self._pane.put_comment(self._comment, self._input.value)
        self._comment, self._comment_line.display = None, False
        self.set_focus(self._pane)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_end_comment()

    def _obstacle(self, choice: str) -> str:
        if time.monotonic() - self._shown_at < READING_SECONDS:
            return "Read it first; that key came before this page was shown."
        if choice == SEND_BACK:
            return "" if self._pane.open_comments else "Say what must change first: c writes a comment."
        if self._pane.draft.comments:
            return "You have comments that are not sent. X sends them, and d on one deletes it."
        return self._page.obstacle if choice == LAND else ""

    def action_decide(self, choice: str) -> None:
        self.action_end_comment()
        if obstacle := self._obstacle(choice):
            self._messages.show(obstacle, is_bad=True)
        else:
            self.dismiss(choice)

    def action_close(self) -> None:
        self.action_end_comment()
        self.dismiss("")

    def action_help(self) -> None:
        self.app.push_screen(HelpScreen({"Review": remapped(ReviewPane.BINDINGS, {})}))
