"""Whatever is selected, in full: a diff, a live log, evidence, a decision record."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from ..app.marks import BOLD, BUSY, DIM, diff_tone
from ..domain.explanation import DIFF, Section
from ..domain.words import literal
from .keys import key
from .lines import Lines
from .view import Span

_MOST_LINES = 20_000


class DetailPane(Lines):
    BINDINGS = [
        key("down,j", "scroll_by(1)", "Scroll down"),
        key("up,k", "scroll_by(-1)", "Scroll up"),
        key("pagedown,space", "scroll_pages(1)", "Next page"),
        key("pageup", "scroll_pages(-1)", "Previous page"),
        key("home,g", "scroll_pages(-99999)", "Top"),
        key("end,G", "scroll_pages(99999)", "Bottom"),
        key("left,h", "app.back", "Back to the list"),
    ]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._subject = ""
        self._sections: Sequence[Section] = ()
        self._lines: list[Span] = []

    def show(self, title: str, sections: Sequence[Section], *, follow: bool = False) -> None:
        """The same title keeps its place. With `follow`, the end stays in view until the reader scrolls away."""
        is_new = title != self._subject
        if not is_new and sections == self._sections:
            return
        at_end = self.scroll_offset.y >= self.max_scroll_y
        self._subject, self._sections = title, sections
        self.border_title = Content(literal(title))
        self._lay_out()
        if follow and (is_new or at_end):
            self.scroll_to(y=len(self._lines), animate=False, immediate=True)
        elif is_new:
            self.scroll_to(y=0, animate=False, immediate=True)

    def _spans(self) -> Iterator[Span]:
        for index, (title, body, form) in enumerate(self._sections):
            if title:
                yield from [("", "")] * bool(index) + [(title, BOLD)]
            for line in body.split("\n"):
                tone = diff_tone(line) if form == DIFF else BUSY if line.startswith("next: ") else ""
                yield line.rstrip("\r"), tone

    def _lay_out(self) -> None:
        # Room is left for the scroll bar, so that its coming and going rewraps nothing.
        width = max(self.content_size.width - 2, 10)
        self._lines = []
        for text, tone in self._spans():
            text = literal(text[:5000]).expandtabs(4)
            wrapped = (
                [text] if cell_len(text) <= width else [part.plain for part in Text(text).wrap(self.app.console, width)]
            )
            self._lines += [(part, tone) for part in wrapped]
            if len(self._lines) >= _MOST_LINES:
                self._lines.append(("… too long to show in full; `gatedeck why` prints all of it", DIM))
                break
        self.virtual_size = Size(0, len(self._lines))
        self.refresh()

    def on_resize(self) -> None:
        self._lay_out()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        return self.strip([(" ", ""), *self._lines[index : index + 1]])

    def action_scroll_by(self, lines: int) -> None:
        self.scroll_relative(y=lines, animate=False, immediate=True)

    def action_scroll_pages(self, pages: int) -> None:
        self.action_scroll_by(pages * max(1, self.size.height - 1))
