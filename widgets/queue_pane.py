"""Lists everything that waits for the human, in any worktree, oldest first."""

import time
from collections.abc import Iterator
from functools import partial

from gatedeck.domain.model.agents import Need
from gatedeck.domain.text import age
from gatedeck.widgets.row_list import Row, RowList
from gatedeck.widgets.symbols import BAD, BOLD, DIM, YOU
from gatedeck.widgets.view import Narrowing, Span, View


def _draw(need: Need) -> list[Span]:
    symbol = ("✗ ", BAD) if need.kind in ("abandoned", "target") else ("◆ ", YOU)
    waited = ""
    if need.since:
        waited = age(time.time() - need.since)
    return [symbol, (f"{waited:>3} ", DIM), (f"{need.repository} " if need.repository else "", BOLD), (need.text, "")]


class QueuePane(RowList):
    KEEPS_PLACE = True

    def __init__(self) -> None:
        super().__init__("Needs you", 0)
        self._places: dict[object, int] = {}

    def inputs(self, view: View) -> object:
        return view.needs

    def summary(self, view: View, narrowing: Narrowing) -> str:
        return str(len(view.needs)) if view.needs else ""

    def when_empty(self, view: View) -> str:
        return "Nothing waits for you."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        # A row keeps its place, and a new one goes below the others, so that none moves under the cursor.
        in_order = sorted(view.needs, key=lambda need: self._places.get(need.key, len(self._places)))
        self._places = {need.key: place for place, need in enumerate(in_order)}
        return (Row("\0".join(need.key), partial(_draw, need), need.about) for need in in_order)

    def go_to_next(self, *, from_the_top: bool) -> None:
        self.action_jump(0 if from_the_top else self._cursor + 1)
