"""The top line: what this is, how far along it is, and whether it needs its human."""

from rich.cells import cell_len
from textual.strip import Strip

from ..app.marks import BAD, BOLD, BUSY, DIM, GOOD, WARN, YOU, needs_human
from ..domain.board import ACCEPTED_RISK, RUNNING, Board
from ..domain.words import counted, one_line
from .lines import Lines
from .view import Span

_BAR_CELLS = 5


def _standing(board: Board) -> list[Span]:
    met, total = len(board.gates) - len(board.unmet), len(board.gates)
    filled = _BAR_CELLS * met // total if total else 0
    spans = [("▰" * filled, GOOD), ("▱" * (_BAR_CELLS - filled), DIM), (f" {met}/{total}", "")] if total else []
    if board.done:
        spans.append(("  ✓ done", GOOD))
    risks = sum(status.state == ACCEPTED_RISK for status in board.gates)
    yours = sum(map(needs_human, board.gates))
    running = sum(status.state == RUNNING for status in board.gates)
    for count, text, tone in (
        (len(board.errors), f"! {counted(len(board.errors), 'error')}", BAD),
        (yours, f"◆ {yours} {'needs' if yours == 1 else 'need'} you", YOU),
        (running, f"● {running} running", BUSY),
        (risks, f"△ {counted(risks, 'risk')}", WARN),
    ):
        spans += [(f"  {text}", tone)] if count else []
    return [*spans, (f"  {one_line(board.branch, 20)} ", DIM)]


class SummaryBar(Lines, can_focus=False):
    _board: Board | None = None

    def show(self, board: Board) -> None:
        self._board = board
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._board is None:
            return self.strip([(" gatedeck", BOLD)])
        missions, right = self._board.missions, _standing(self._board)
        name, title = (missions[0].id, missions[0].mission.title) if len(missions) == 1 else ("gatedeck", "")
        room = max(0, self.size.width - sum(cell_len(text) for text, _ in right))
        left = self.strip([(f" {name}", BOLD), (f"  {one_line(title, max(2, room - len(name) - 5))}", "")])
        return Strip.join([left.crop(0, room), self.strip(right)]).adjust_cell_length(self.size.width)
