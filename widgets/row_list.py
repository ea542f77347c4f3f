"""A pane of rows with a cursor. When the rows are replaced, the cursor stays on its row and in view."""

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

_MIN_HEIGHT_FOR_MARGIN = 4


class Row(NamedTuple):
    """One row of a list. `draw` is called only while the row is in view. The cursor skips a row without a key."""

    key: str | None
    draw: Callable[[], Sequence[Span]]
    item: Item | None = None


def fixed(*spans: Span) -> Callable[[], Sequence[Span]]:
    return lambda: spans


def padded(text: str, width: int) -> str:
    """Fits an id to a width. A long one is cut first at the start of its owner, and then at the end of its name."""
    text = literal(text)
    if width > 1:
        while cell_len(text) > width and "/" in text[2:]:
            text = "…" + text[2:]
        while cell_len(text) > width:
            text = text[:-2] + "…"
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

    # Whether the cursor stays where it is when its row goes. Otherwise it goes to the top.
    KEEPS_PLACE = False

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
        """Returns the parts of the view that the rows depend on."""
        return view.board, view.is_outdated

    @property
    def _row(self) -> Row | None:
        if not self._selectable:
            return None
        return self._rows[self._selectable[self._cursor]]

    @property
    def is_empty(self) -> bool:
        return not self._selectable

    @property
    def item(self) -> Item | None:
        return self._row.item if self._row else None

    def show(self, view: View, narrowing: Narrowing) -> None:
        is_same = self._view and narrowing == self._narrowing and self.inputs(view) == self.inputs(self._view)
        self._view = view
        self._narrowing = narrowing
        if not is_same:
            self.rebuild()

    def set_filter(self, text: str) -> None:
        if text != self.filter:
            self.filter = text
            self.rebuild()
            self._select(self._cursor)

    def _matches(self, row: Row) -> bool:
        if not row.key:
            return False
        drawn = "".join(text for text, _ in row.draw())
        return self.filter.casefold() in f"{row.key} {drawn}".casefold()

    def _placeholder_rows(self, view: View) -> list[Row]:
        """Returns the rows of an empty list, one for each sentence of its message."""
        message = "Nothing matches. Esc clears the filter." if self.filter else self.when_empty(view)
        return [Row(None, fixed((f" {line}", DIM))) for line in message.replace(". ", ".\n").split("\n")]

    def _update_title(self, view: View) -> None:
        notes = [self._heading, self.summary(view, self._narrowing)]
        if self.filter:
            notes.append(f"/{self.filter}")
        title = literal(" · ".join(filter(None, notes)))
        if title != self._title:
            self._title = title
            self.border_title = Content(title)

    def rebuild(self) -> None:
        if self._view is None:
            return
        selected = self._row
        was_in_view = selected and 0 <= self._selectable[self._cursor] - self.scroll_offset.y < self.size.height
        rows = [row for row in self.rows(self._view, self._narrowing) if not self.filter or self._matches(row)]
        self._rows = rows or self._placeholder_rows(self._view)
        self._selectable = [index for index, row in enumerate(self._rows) if row.key]
        # A pane that is not the current one keeps showing its top, where the newest or most urgent row is.
        stays_on_top = self._cursor == 0 and not self.has_class("-current")
        if stays_on_top or not selected:
            self._cursor = 0
        elif (position := self._position(selected.key)) is not None:
            self._cursor = position
        else:
            self._cursor = max(0, min(self._cursor, len(self._selectable) - 1)) if self.KEEPS_PLACE else 0
        self._update_title(self._view)
        self.virtual_size = Size(0, len(self._rows))
        if was_in_view:
            self._scroll_to_cursor(margin=0)
        self.refresh()

    def _position(self, row_key: str | None) -> int | None:
        return next((at for at, index in enumerate(self._selectable) if self._rows[index].key == row_key), None)

    def go_to(self, row_key: str) -> None:
        self.set_filter("")
        self._select(self._position(row_key) or 0)

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def _has_cursor(self, row: Row) -> bool:
        """Tells whether to draw the cursor on a row.

        It is drawn only in the pane that the details follow, and on a plan node that narrows the other panes.
        """
        return row is self._row and (self.has_class("-current") or (self.id == "plan" and self._cursor > 0))

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self._rows):
            return self.strip(())
        row = self._rows[index]
        if not self._has_cursor(row):
            return self.strip([(" ", ""), *row.draw()])
        if self.has_focus:
            return self.strip([("▌", ""), *row.draw()], "focused-cursor")
        return self.strip([("▏", ""), *row.draw()], "cursor")

    def _scroll_to_cursor(self, margin: int = 1) -> None:
        """Scrolls the cursor into view, with `margin` rows on either side so that the reader sees what comes next."""
        if self._selectable and self.size.height:
            if self.size.height < _MIN_HEIGHT_FOR_MARGIN:
                margin = 0
            around = Region(0, max(0, self._selectable[self._cursor] - margin), 1, 1 + 2 * margin)
            self.scroll_to_region(around, animate=False, immediate=True, force=True)

    def _select(self, position: int) -> None:
        self._cursor = max(0, min(position, len(self._selectable) - 1))
        self._scroll_to_cursor()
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
        if offset is None:
            return
        index = offset.y + self.scroll_offset.y
        if index in self._selectable:
            self._select(self._selectable.index(index))
            if event.chain == 2:
                await self.run_action("app.enter")
