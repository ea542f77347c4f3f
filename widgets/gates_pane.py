"""Lists the gates, with those that need a human first, and the problems in the workspace's files."""

from collections.abc import Collection, Iterator
from functools import partial

from gatedeck.domain.model.board import ACCEPTED_RISK, BLOCKED, ERROR, FAILED, GateStatus, needs_human
from gatedeck.domain.model.definitions import NO_DEFINITIONS, Problem
from gatedeck.widgets.keys import key
from gatedeck.widgets.row_list import Row, RowList, fixed, padded
from gatedeck.widgets.symbols import BAD, BOLD, DIM, WARN, gate_symbol
from gatedeck.widgets.view import Narrowing, Span, View
from rich.cells import cell_len

# The groups of gates, in the order in which they are listed.
_NEEDS_HUMAN, _FAILING, _UNMET, _BLOCKED, _RISK_ACCEPTED, _MET = range(6)
_MIN_NAME_WIDTH = 12


def _sort_group(status: GateStatus, blocked: Collection[str]) -> int:
    if status.met():
        return _RISK_ACCEPTED if status.state == ACCEPTED_RISK else _MET
    if status.gate.owner in blocked:
        return _BLOCKED
    if needs_human(status) and not status.is_early:
        return _NEEDS_HUMAN
    if status.state in (ERROR, FAILED):
        return _FAILING
    return _UNMET


def _problem_row(problem: Problem) -> Row:
    style = BAD if problem.severity == "error" else WARN
    draw = fixed(
        (f"! {problem.severity} ", style),
        (f"{problem.place} " if problem.file != "." else "", ""),
        (problem.message, DIM),
    )
    return Row(str(problem), draw, problem)


def gate_key(status: GateStatus) -> str:
    """Returns the key of a gate's row. It includes the worktree, because one gate can be listed for two of them."""
    return f"{status.id}\0{status.worktree}" if status.worktree else status.id


class GatesPane(RowList):
    BINDINGS = [
        key("space,m", "mark", "mark", "Mark the gate, to run or answer several at once"),
        key("M", "mark_all", "mark all", "Mark every unmet gate on show, or none"),
    ]

    def __init__(self) -> None:
        super().__init__("Gates", 2)
        self._marked_keys: set[str] = set()

    @property
    def marked(self) -> list[GateStatus]:
        """The marked gates that are listed. Hidden ones are left out, so that nothing is decided unseen."""
        if not self._marked_keys:
            return []
        return [row.item for row in self._rows if row.key in self._marked_keys and isinstance(row.item, GateStatus)]

    def _unmet_gates(self) -> list[GateStatus]:
        return [row.item for row in self._rows if isinstance(row.item, GateStatus) and not row.item.met()]

    def unmark(self, status: GateStatus | None = None) -> None:
        """Unmarks one gate, or all of them if none is given."""
        if status:
            self._marked_keys.discard(gate_key(status))
        else:
            self._marked_keys.clear()
        self.rebuild()

    def action_mark(self) -> None:
        if isinstance(self.item, GateStatus):
            self._marked_keys ^= {gate_key(self.item)}
            self.rebuild()
        self.action_move(1)

    def action_mark_all(self) -> None:
        if self._marked_keys:
            self._marked_keys = set()
        else:
            self._marked_keys = {gate_key(status) for status in self._unmet_gates()}
        self.rebuild()
        self.action_move(0)

    def summary(self, view: View, narrowing: Narrowing) -> str:
        if view.is_outdated:
            return "last good view"
        notes = [narrowing.label]
        if unmet := self._unmet_gates():
            notes.append(f"{len(unmet)} unmet")
        elif view.board.gates and not view.board.errors and not self.filter:
            notes.append("all met")
        if marked := self.marked:
            notes.append(f"{len(marked)} marked")
        return " · ".join(filter(None, notes))

    def when_empty(self, view: View) -> str:
        if NO_DEFINITIONS in view.board.errors:
            return "Nothing says yet what done means here. i drafts the checks."
        return "No open gates."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        board = view.board
        blocked: set[str] = set()
        for mission in board.missions:
            blocked.update(sub.id for sub in mission.sub_missions if sub.state == BLOCKED)
        statuses = [status for status in board.gates if narrowing.keeps(status.id)]
        statuses.sort(key=lambda status: _sort_group(status, blocked))
        prefix = f"{narrowing.label}/"
        if len(board.missions) == 1:
            prefix = f"{board.missions[0].id}/"
        longest = max((cell_len(status.id.removeprefix(prefix)) for status in statuses), default=0)
        word_width = max((len(gate_symbol(status).word) for status in statuses), default=0)

        def draw(status: GateStatus) -> list[Span]:
            shape, word, style = gate_symbol(status)
            name_style = ""
            if view.is_outdated:
                style = name_style = DIM
            name_width = min(max(self.size.width * 2 // 5, _MIN_NAME_WIDTH), longest)
            note = status.gist
            if status.worktree:
                note = f"@{status.worktree.rpartition('/')[2]} {note}"
            return [
                (shape, style),
                ("*" if gate_key(status) in self._marked_keys else " ", BOLD),
                (padded(status.id.removeprefix(prefix), name_width), name_style),
                (f" {word:{word_width}} ", style),
                (note, DIM),
            ]

        yield from (_problem_row(error) for error in board.errors if error != NO_DEFINITIONS)
        for status in statuses:
            yield Row(gate_key(status), partial(draw, status), status)
        if narrowing.subjects is None:
            yield from (_problem_row(problem) for problem in board.problems if problem.severity != "error")
