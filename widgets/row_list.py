"""A pane of rows with a cursor, which stays on its row, and in view, when the rows are replaced."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatedeck.domain.text import literal
from gatedeck.widgets.keys import key
from gatedeck.widgets.lines import Lines
from gatedeck.widgets.symbols import DIM
from gatedeck.widgets.view import Item, Narrowing, Span, View
from rich.cells import cell_len, set_cell_size
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip


class Row(NamedTuple):
    """`draw` is called only while it is in view. A row without a key is only drawn; the cursor passes over it."""

    key: str | None
    draw: Callable[[], Sequence[Span]]
    item: Item | None = None


def fixed(*spans: Span) -> Callable[[], Sequence[Span]]:
    return lambda: spans


def padded(text: str, width: int) -> str:
    """An id loses its owner's beginning first, and then its name's end."""
    text = literal(text)
    while cell_len(text) > width > 1:
        text = "…" + text[2:] if "/" in text[2:] else text[:-2] + "…"
    return set_cell_size(text, width)


class RowList(Lines):
    BINDINGS = [
        key("down,j", "move(1)", "next row"),
        key("up,k", "move(-1)", "previous row"),
        key("pagedown", "page(1)", "next page"),
        key("pageup", "page(-1)", "previous page"),
        key("home,g", "jump(0)", "first row"),
        key("end,G", "jump(-1)", "last row"),
        key("enter", "app.enter", "enter", "Read its details; for an agent, go to its pane"),
        key("right,l", "app.focus_pane('detail')", "details"),
    ]

    @dataclass
    class Selected(Message):
        pane: "RowList"

    def __init__(self, name: str, number: int) -> None:
        super().__init__(id=name.lower().replace(" ", "-"))
        self._heading = self._title = f"{number} {name}"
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

    def inputs(self, view: View) -> object:
        """What of the view its rows depend on."""
        return view.board, view.is_outdated

    @property
    def _row(self) -> Row | None:
        return self._rows[self._selectable[self._cursor]] if self._selectable else None

    @property
    def item(self) -> Item | None:
        return self._row.item if self._row else None

    def show(self, view: View, narrowing: Narrowing) -> None:
        is_same = self._view and narrowing == self._narrowing and self.inputs(view) == self.inputs(self._view)
        self._view, self._narrowing = view, narrowing
        if not is_same:
            self.rebuild()

    def set_filter(self, text: str) -> None:
        if text != self.filter:
            self.filter = text
            self.rebuild()
            self._select(self._cursor)

    def _matches(self, row: Row) -> bool:
        return bool(row.key) and self.filter.casefold() in f"{row.key} {''.join(t for t, _ in row.draw())}".casefold()

    def rebuild(self) -> None:
        if self._view is None:
            return
        selected = self._row
        was_in_view = selected and 0 <= self._selectable[self._cursor] - self.scroll_offset.y < self.size.height
        rows = [row for row in self.rows(self._view, self._narrowing) if not self.filter or self._matches(row)]
        if not rows:
            empty = "Nothing matches. Esc clears the filter." if self.filter else self.when_empty(self._view)
            rows = [Row(None, fixed((f" {line}", DIM))) for line in empty.replace(". ", ".\n").split("\n")]
        self._rows = rows
        self._selectable = [index for index, row in enumerate(rows) if row.key]
        # A pane that nobody is in goes on showing its top, where the newest or the most urgent is.
        stays_on_top = self._cursor == 0 and not self.has_class("-current")
        self._cursor = 0 if stays_on_top or not selected else self._position(selected.key) or 0
        notes = (self._heading, self.summary(self._view, self._narrowing), self.filter and f"/{self.filter}")
        if (title := literal(" · ".join(filter(None, notes)))) != self._title:
            self._title, self.border_title = title, Content(title)
        self.virtual_size = Size(0, len(rows))
        if was_in_view:
            self._reveal(margin=0)
        self.refresh()

    def _position(self, row_key: str | None) -> int | None:
        return next((at for at, index in enumerate(self._selectable) if self._rows[index].key == row_key), None)

    def go_to(self, row_key: str) -> None:
        self.set_filter("")
        self._select(self._position(row_key) or 0)

    def on_resize(self) -> None:
        self._reveal()

    def _has_cursor(self, row: Row) -> bool:
        """Only where it means something: in the pane that the details follow, and on a node that narrows the others."""
        return row is self._row and (self.has_class("-current") or (self.id == "plan" and self._cursor > 0))

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self._rows):
            return self.strip(())
        row = self._rows[index]
        if not self._has_cursor(row):
            return self.strip([(" ", ""), *row.draw()])
        margin, ground = ("▌", "focused-cursor") if self.has_focus else ("▏", "cursor")
        return self.strip([(margin, ""), *row.draw()], ground)

    def _reveal(self, margin: int = 1) -> None:
        """With the rows on either side, so that the reader sees what comes next."""
        if self._selectable and self.size.height:
            margin *= self.size.height > 3
            around = Region(0, max(0, self._selectable[self._cursor] - margin), 1, 1 + 2 * margin)
            self.scroll_to_region(around, animate=False, immediate=True, force=True)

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

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) in self._selectable:
            self._select(self._selectable.index(index))
            if event.chain == 2:
                await self.run_action("app.enter")
