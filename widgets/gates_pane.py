"""The gates, those that need a human first, and the problems in the workspace's files."""

from collections.abc import Iterator

from rich.cells import cell_len

from ..app.marks import BAD, DIM, WARN, gate_mark, needs_human
from ..domain.board import ACCEPTED_RISK, ERROR, FAILED, GateStatus
from ..domain.model import Problem
from .row_list import Row, RowList, padded
from .view import Narrowing, View


def _urgency(status: GateStatus) -> int:
    if status.met():
        return 3 if status.state == ACCEPTED_RISK else 4
    return 0 if needs_human(status) else 1 if status.state in (ERROR, FAILED) else 2


def _problem_row(problem: Problem) -> Row:
    tone = BAD if problem.severity == "error" else WARN
    return Row(
        str(problem), [(f"! {problem.severity} ", tone), (problem.place, ""), (f" {problem.message}", DIM)], problem
    )


class GatesPane(RowList):
    def __init__(self) -> None:
        super().__init__("Gates", 2)

    def summary(self, view: View, narrowing: Narrowing) -> str:
        unmet = sum(narrowing.keeps(status.id) for status in view.board.unmet)
        count = f"{unmet} unmet" if unmet else "all met" if view.board.gates and not view.board.errors else ""
        return " · ".join(filter(None, (narrowing.label, count)))

    def when_empty(self, view: View) -> str:
        return "No open gates."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        board = view.board
        statuses = sorted((status for status in board.gates if narrowing.keeps(status.id)), key=_urgency)
        prefix = f"{board.missions[0].id}/" if len(board.missions) == 1 else ""
        names = [status.id.removeprefix(prefix) for status in statuses]
        marks = [gate_mark(status) for status in statuses]
        name_width = min(max(self.size.width * 2 // 5, 12), max(map(cell_len, names), default=0))
        word_width = max((len(mark.word) for mark in marks), default=0)
        yield from map(_problem_row, board.errors)
        for status, name, (shape, word, tone) in zip(statuses, names, marks, strict=True):
            spans = [
                (f"{shape} ", tone),
                (padded(name, name_width), ""),
                (f" {word:{word_width}} ", tone),
                (status.reason, DIM),
            ]
            yield Row(status.id, spans, status)
        if narrowing.subjects is None:
            yield from (_problem_row(problem) for problem in board.problems if problem.severity != "error")
