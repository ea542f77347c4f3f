"""The timeline, newest first."""

import time
from collections.abc import Iterator

from ..app.marks import DIM, mark_of
from .row_list import Row, RowList
from .view import Narrowing, View


class HistoryPane(RowList):
    def __init__(self) -> None:
        super().__init__("History", 3)

    def summary(self, view: View, narrowing: Narrowing) -> str:
        return narrowing.label or str(len(view.events) or "")

    def when_empty(self, view: View) -> str:
        return "Nothing has happened yet."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        today = time.strftime("%Y-%m-%d ")
        prefix = f"{view.board.missions[0].id}/" if len(view.board.missions) == 1 else ""
        for event in view.events:
            if narrowing.keeps(event.subject):
                shape, _, tone = mark_of(event.state)
                when = event.local_time.removeprefix(today)[:10]
                yield Row(
                    event.id, [(when, DIM), (f" {shape} ", tone), (event.summary.removeprefix(prefix), "")], event
                )
