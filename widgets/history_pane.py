"""Lists the events of the timeline, newest first."""

import time
from collections.abc import Iterator
from functools import partial

from gatedeck.domain.model.views import Event
from gatedeck.widgets.row_list import Row, RowList
from gatedeck.widgets.symbols import DIM, symbol_of
from gatedeck.widgets.view import Narrowing, Span, View


def _prefix(view: View) -> str:
    """Returns the prefix to drop from each summary: the mission's id, if there is only one mission."""
    if len(view.board.missions) == 1:
        return f"{view.board.missions[0].id}/"
    return ""


def _draw(event: Event, prefix: str) -> list[Span]:
    shape, _, style = symbol_of(event.state)
    when = event.local_time.removeprefix(time.strftime("%Y-%m-%d "))[:10]
    return [(when, DIM), (f" {shape} ", style), (event.summary.removeprefix(prefix), "")]


class HistoryPane(RowList):
    def __init__(self) -> None:
        super().__init__("History", 3)

    def inputs(self, view: View) -> object:
        return view.events, _prefix(view)

    def summary(self, view: View, narrowing: Narrowing) -> str:
        if narrowing.label:
            return narrowing.label
        if view.events:
            return str(len(view.events))
        return ""

    def when_empty(self, view: View) -> str:
        return "Reading…" if view.events is None else "Nothing has happened yet."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        prefix = _prefix(view)
        subjects = narrowing.subjects
        events = (event for event in view.events or () if subjects is None or event.subject in subjects)
        return (Row(event.id, partial(_draw, event, prefix), event) for event in events)
