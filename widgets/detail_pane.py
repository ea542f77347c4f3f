"""Shows the selected item in full, such as a diff, a live log, evidence or a decision record."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from gatedeck.domain.model.views import Section
from gatedeck.domain.text import literal
from gatedeck.widgets.keys import key
from gatedeck.widgets.latest_job import LatestJob
from gatedeck.widgets.lines import Lines
from gatedeck.widgets.render import MAX_LINES, Line, typeset
from gatedeck.widgets.symbols import DIM
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

_NO_MATCH = -1
_LINES_ABOVE_MATCH = 2
_MIN_TEXT_WIDTH = 10


class DetailPane(Lines):
    BINDINGS = [
        key("down,j", "scroll_by(1)", "scroll down"),
        key("up,k", "scroll_by(-1)", "scroll up"),
        key("pagedown,space", "scroll_pages(1)", "page down"),
        key("pageup", "scroll_pages(-1)", "page up"),
        key("home,g", "scroll_pages(-99999)", "top"),
        key("end,G", "scroll_pages(99999)", "bottom", "To the end; a live log is then followed"),
        key("right_square_bracket", "part(1)", "next file", "To the next file of a diff, or the next section"),
        key("left_square_bracket", "part(-1)", "previous file"),
        key("n", "match(1)", "next match", "After a search with /, to the next match"),
        key("N", "match(-1)", "previous match"),
        key("left,h", "app.back", "to the list"),
    ]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._subject = ""
        self._title = ""
        self._sections: Sequence[Section] = ()
        self._lines: list[Line] = []
        self._shown_subject: str | None = None
        self._is_live = False
        self._width = 0
        self._match = _NO_MATCH
        self.filter = ""

    def on_mount(self) -> None:
        self._typesetter = LatestJob(lambda error: self._later(self._fail, error))

    def on_unmount(self) -> None:
        self._typesetter.stop(0)

    def _later(self, callback: Callable[..., None], *args: object) -> None:
        self.post_message(events.Callback(partial(callback, *args)))

    def _fail(self, error: Exception) -> None:
        raise error

    def show(self, title: str, sections: Sequence[Section], *, follow: bool = False) -> None:
        """Shows the sections, and keeps the scroll position if the title is unchanged.

        With `follow`, the end stays in view until the reader scrolls away.
        """
        if (title, sections) != (self._subject, self._sections):
            self._subject = title
            self._sections = sections
            self._is_live = follow
            self._lay_out()

    def on_resize(self) -> None:
        if self.content_size.width != self._width:
            self._lay_out()

    def _lay_out(self) -> None:
        subject = self._subject
        self._width = self.content_size.width
        # Leave space for the scroll bar, so that nothing is rewrapped when it appears or disappears.
        text_width = max(self._width - 2, _MIN_TEXT_WIDTH)
        lines = islice(typeset(self._sections, text_width), MAX_LINES)
        if self._width:
            self._typesetter.request(lambda: self._later(self._set_lines, subject, list(lines)))

    def _set_lines(self, subject: str, lines: list[Line]) -> None:
        is_new = subject != self._shown_subject
        at_end = self.scroll_offset.y >= self.max_scroll_y
        if len(lines) == MAX_LINES:
            lines.append(Line([("… too long to show in full; `gatedeck why` prints all of it", DIM)]))
        self._shown_subject = subject
        self._lines = lines
        self.virtual_size = Size(0, len(lines))
        if self._is_live and (is_new or at_end):
            self._scroll_to_line(len(lines))
        elif is_new:
            self._match = _NO_MATCH
            self._scroll_to_line(0)
        self._update_title()
        self.refresh()

    def _scroll_to_line(self, index: int) -> None:
        self.scroll_to(y=index, animate=False, immediate=True, force=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._is_live:
            self._update_title()

    def _matches(self) -> list[int]:
        wanted = self.filter.casefold()
        if not wanted:
            return []
        return [index for index, line in enumerate(self._lines) if wanted in line.text.casefold()]

    def _search_summary(self) -> str:
        matches = self._matches()
        if self._match in matches:
            return f"/{self.filter} {matches.index(self._match) + 1} of {len(matches)}"
        return f"/{self.filter} {len(matches)}"

    def _update_title(self) -> None:
        notes = [self._shown_subject]
        if self._is_live:
            notes.append("following" if self.scroll_y >= self.max_scroll_y else "G follows")
        if self.filter:
            notes.append(self._search_summary())
        title = Content(literal(" · ".join(note for note in notes if note)))
        if title.plain != self._title:
            self._title = title.plain
            self.border_title = title

    def set_filter(self, text: str) -> None:
        self.filter = text
        self._match = _NO_MATCH
        self.action_match(1)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self._lines):
            return self.strip(())
        line = self._lines[index]
        if self.filter and self.filter.casefold() in line.text.casefold():
            margin = "▌" if index == self._match else "▏"
            return self.strip([(margin, ""), *line.coloured()], "found")
        return self.strip([(" ", ""), *line.coloured()], line.background)

    def action_scroll_by(self, lines: int) -> None:
        self.scroll_relative(y=lines, animate=False, immediate=True)

    def action_scroll_pages(self, pages: int) -> None:
        self.action_scroll_by(pages * max(1, self.size.height - 1))

    def action_part(self, step: int) -> None:
        starts = [index for index, line in enumerate(self._lines) if line.begins_part]
        top = self.scroll_offset.y
        if step > 0:
            target = min((index for index in starts if index > top), default=top)
        else:
            target = max((index for index in starts if index < top), default=0)
        self._scroll_to_line(target)

    def action_match(self, step: int) -> None:
        """Goes to the next or the previous match, and wraps around at either end."""
        matches = self._matches()
        if matches:
            if step > 0:
                self._match = min((index for index in matches if index > self._match), default=matches[0])
            else:
                self._match = max((index for index in matches if index < self._match), default=matches[-1])
            self._scroll_to_line(max(0, self._match - _LINES_ABOVE_MATCH))
        self._update_title()
        self.refresh()
