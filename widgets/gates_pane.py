"""The gates, those that need a human first, and the problems in the workspace's files."""

from collections.abc import Collection, Iterator
from functools import partial

from gatedeck.domain.model.board import ACCEPTED_RISK, BLOCKED, ERROR, FAILED, GateStatus, needs_human
from gatedeck.domain.model.definitions import Problem
from gatedeck.widgets.keys import key
from gatedeck.widgets.row_list import Row, RowList, fixed, padded
from gatedeck.widgets.symbols import BAD, BOLD, DIM, WARN, gate_symbol
from gatedeck.widgets.view import Narrowing, Span, View
from rich.cells import cell_len


def _urgency(status: GateStatus, blocked: Collection[str]) -> int:
    if status.met():
        return 4 if status.state == ACCEPTED_RISK else 5
    if status.gate.owner in blocked:
        return 3
    return 0 if needs_human(status) else 1 if status.state in (ERROR, FAILED) else 2


def _problem_row(problem: Problem) -> Row:
    tone = BAD if problem.severity == "error" else WARN
    draw = fixed(
        (f"! {problem.severity} ", tone),
        (f"{problem.place} " if problem.file != "." else "", ""),
        (problem.message, DIM),
    )
    return Row(str(problem), draw, problem)


def gate_key(status: GateStatus) -> str:
    """The same gate can be on show for two worktrees."""
    return f"{status.id}\0{status.worktree}" if status.worktree else status.id


class GatesPane(RowList):
    BINDINGS = [
        key("space,m", "mark", "mark", "Mark the gate, to run or answer several at once"),
        key("M", "mark_all", "mark all", "Mark every unmet gate on show, or none"),
    ]

    def __init__(self) -> None:
        super().__init__("Gates", 2)
        self._marks: set[str] = set()

    @property
    def marked(self) -> list[GateStatus]:
        """Only those on show, so that nothing is decided unseen."""
        rows = self._rows if self._marks else ()
        return [row.item for row in rows if row.key in self._marks and isinstance(row.item, GateStatus)]

    def unmark(self, status: GateStatus | None = None) -> None:
        self._marks -= {gate_key(status)} if status else self._marks
        self.rebuild()

    def action_mark(self) -> None:
        if isinstance(self.item, GateStatus):
            self._marks ^= {gate_key(self.item)}
            self.rebuild()
        self.action_move(1)

    def action_mark_all(self) -> None:
        unmet = {gate_key(row.item) for row in self._rows if isinstance(row.item, GateStatus) and not row.item.met()}
        self._marks = set() if self._marks else unmet
        self.rebuild()
        self.action_move(0)

    def summary(self, view: View, narrowing: Narrowing) -> str:
        if view.is_outdated:
            return "last good view"
        unmet = sum(isinstance(row.item, GateStatus) and not row.item.met() for row in self._rows)
        is_all_met = view.board.gates and not view.board.errors and not self.filter
        count = f"{unmet} unmet" if unmet else "all met" if is_all_met else ""
        return " · ".join(filter(None, (narrowing.label, count, f"{len(self.marked)} marked" if self.marked else "")))

    def when_empty(self, view: View) -> str:
        return "No open gates."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        board = view.board
        blocked = {sub.id for mission in board.missions for sub in mission.sub_missions if sub.state == BLOCKED}
        statuses = sorted((s for s in board.gates if narrowing.keeps(s.id)), key=lambda s: _urgency(s, blocked))
        prefix = f"{board.missions[0].id}/" if len(board.missions) == 1 else f"{narrowing.label}/"
        longest = max(map(cell_len, (status.id.removeprefix(prefix) for status in statuses)), default=0)
        word_width = max((len(gate_symbol(status).word) for status in statuses), default=0)

        def draw(status: GateStatus) -> list[Span]:
            shape, word, tone = gate_symbol(status)
            name_width = min(max(self.size.width * 2 // 5, 12), longest)
            where = f"@{status.worktree.rpartition('/')[2]} " if status.worktree else ""
            return [
                (shape, DIM if view.is_outdated else tone),
                ("*" if gate_key(status) in self._marks else " ", BOLD),
                (padded(status.id.removeprefix(prefix), name_width), DIM if view.is_outdated else ""),
                (f" {word:{word_width}} ", DIM if view.is_outdated else tone),
                (where + status.gist, DIM),
            ]

        yield from map(_problem_row, board.errors)
        yield from (Row(gate_key(status), partial(draw, status), status) for status in statuses)
        if narrowing.subjects is None:
            yield from (_problem_row(problem) for problem in board.problems if problem.severity != "error")
