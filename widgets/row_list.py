"""A pane of rows with a cursor, which stays on its row, and in view, when the rows are replaced."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from ..app.marks import DIM
from .keys import key
from .lines import Lines
from .view import Item, Narrowing, Span, View


class Row(NamedTuple):
    """A row without a key is only drawn; the cursor passes over it."""

    key: str | None
    spans: Sequence[Span]
    item: Item | None = None


def padded(text: str, width: int) -> str:
    """Cut from the left, since the tail of an id is what tells it from the others."""
    while cell_len(text) > width > 1:
        text = "…" + text[2:]
    return set_cell_size(text, width)


class RowList(Lines):
    BINDINGS = [
        key("down,j", "move(1)", "Next row"),
        key("up,k", "move(-1)", "Previous row"),
        key("pagedown", "page(1)", "Next page"),
        key("pageup", "page(-1)", "Previous page"),
        key("home,g", "jump(0)", "First row"),
        key("end,G", "jump(-1)", "Last row"),
        key("enter,right,l", "app.focus_pane('detail')", "Read its details"),
    ]

    @dataclass
    class Selected(Message):
        pane: "RowList"

    def __init__(self, name: str, number: int) -> None:
        super().__init__(id=name.lower())
        self._heading = f"{number} {name}"
        self._view: View | None = None
        self._narrowing = Narrowing()
        self._rows: list[Row] = []
        self._selectable: list[int] = []
        self._cursor = 0
        self.filter = ""
        self.border_title = self._heading

    def rows(self, view: View, narrowing: Narrowing) -> Iterable[Row]:
        raise NotImplementedError

    def summary(self, view: View, narrowing: Narrowing) -> str:
        raise NotImplementedError

    def when_empty(self, view: View) -> str:
        raise NotImplementedError

    @property
    def _row(self) -> Row | None:
        return self._rows[self._selectable[self._cursor]] if self._selectable else None

    @property
    def item(self) -> Item | None:
        return self._row.item if self._row else None

    def show(self, view: View, narrowing: Narrowing) -> None:
        self._view, self._narrowing = view, narrowing
        self.rebuild()

    def rebuild(self) -> None:
        if self._view is None:
            return
        selected = self._row
        was_in_view = selected and 0 <= self._selectable[self._cursor] - self.scroll_offset.y < self.size.height
        rows, wanted = list(self.rows(self._view, self._narrowing)), self.filter.casefold()
        if wanted:
            rows = [
                row for row in rows if row.key and wanted in (row.key + "".join(t for t, _ in row.spans)).casefold()
            ]
        if not rows:
            empty = "Nothing matches. Esc clears the filter." if wanted else self.when_empty(self._view)
            rows = [Row(None, [(f" {line}", DIM)]) for line in empty.replace(". ", ".\n").split("\n")]
        self._rows = rows
        self._selectable = [index for index, row in enumerate(rows) if row.key]
        keys = [rows[index].key for index in self._selectable]
        self._cursor = keys.index(selected.key) if selected and selected.key in keys else 0
        notes = (self._heading, self.summary(self._view, self._narrowing), self.filter and f"/{self.filter}")
        self.border_title = Content(" · ".join(filter(None, notes)))
        self.virtual_size = Size(0, len(rows))
        if was_in_view:
            self._reveal()
        self.refresh()

    def on_resize(self) -> None:
        self.rebuild()
        self._reveal()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self._rows):
            return self.strip(())
        row = self._rows[index]
        if row is self._row:
            return self.strip([("▌" if self.has_focus else "▏", ""), *row.spans], self.tone("cursor"))
        return self.strip([(" ", ""), *row.spans])

    def _reveal(self) -> None:
        if self._selectable:
            # With the rows on either side, so that the reader sees what comes next.
            around = Region(0, max(0, self._selectable[self._cursor] - 1), 1, 3)
            region = around if self.size.height > 3 else Region(0, self._selectable[self._cursor], 1, 1)
            self.scroll_to_region(region, animate=False, immediate=True, force=True)

    def _select(self, position: int) -> None:
        self._cursor = max(0, min(position, len(self._selectable) - 1))
        self._reveal()
        self.refresh()
        self.post_message(self.Selected(self))

    def action_move(self, steps: int) -> None:
        self._select(self._cursor + steps)

    def action_page(self, pages: int) -> None:
        self._select(self._cursor + pages * self.size.height)

    def action_jump(self, position: int) -> None:
        self._select(position % max(1, len(self._selectable)))

    def on_focus(self) -> None:
        self.post_message(self.Selected(self))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (
            index := offset.y + self.scroll_offset.y
        ) in self._selectable:
            self._select(self._selectable.index(index))
