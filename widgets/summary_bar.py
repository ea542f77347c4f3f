"""The top line: what this is, how far along it is, and whether it needs its human."""

from gatedeck.domain.model.board import ACCEPTED_RISK, RUNNING
from gatedeck.domain.text import one_line, pluralize
from gatedeck.widgets.lines import Lines
from gatedeck.widgets.symbols import BAD, BOLD, BUSY, DIM, GOOD, WARN, YOU
from gatedeck.widgets.view import Span, View
from rich.cells import cell_len
from textual.strip import Strip

_BAR_CELLS = 5


def _standing(view: View) -> list[Span]:
    board, yours = view.board, len(view.needs)
    met, total = len(board.gates) - len(board.unmet), len(board.gates)
    filled = _BAR_CELLS * met // total if total else 0
    spans: list[Span] = [("▰" * filled, GOOD), ("▱" * (_BAR_CELLS - filled), DIM), (f" {met}/{total}", "")]
    spans = [("last good view", WARN)] if view.is_outdated else spans if total else []
    risks, running = (sum(status.state == state for status in board.gates) for state in (ACCEPTED_RISK, RUNNING))
    for count, text, tone in (
        (view.is_done, "✓ done", GOOD),
        (len(board.errors), f"! {pluralize(len(board.errors), 'error')}", BAD),
        (yours, f"◆ {yours} {'needs' if yours == 1 else 'need'} you", YOU),
        (view.is_paused, "‖ paused", BAD),
        (running, f"● {running} running", BUSY),
        (risks, f"△ {pluralize(risks, 'risk')}", WARN),
    ):
        spans += [(f"  {text}", tone)] if count else []
    return [*spans, (f"  {one_line(board.branch, 20)} ", DIM)]


class SummaryBar(Lines, can_focus=False):
    _left: tuple[str, str] = ("gatedeck", "")
    _right: list[Span] = [("reading… ", DIM)]

    def show(self, view: View) -> None:
        missions = view.board.missions
        self._left = (missions[0].id, missions[0].mission.title) if len(missions) == 1 else ("gatedeck", "")
        self._right = _standing(view)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        name, title = self._left
        room = max(0, self.size.width - sum(cell_len(text) for text, _ in self._right))
        left = self.strip([(f" {name}", BOLD), (f"  {one_line(title, max(2, room - len(name) - 5))}", "")])
        return Strip.join([left.crop(0, max(0, room - 1)), self.strip([(" ", ""), *self._right])]).adjust_cell_length(
            self.size.width
        )
