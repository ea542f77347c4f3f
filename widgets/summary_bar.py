"""Draws the top line: the mission's name, its progress, and whether it needs its human."""

from gatedeck.domain.model.board import ACCEPTED_RISK, RUNNING
from gatedeck.domain.model.definitions import NO_DEFINITIONS
from gatedeck.domain.text import one_line, pluralize
from gatedeck.widgets.lines import Lines
from gatedeck.widgets.symbols import BAD, BOLD, BUSY, DIM, GOOD, WARN, YOU
from gatedeck.widgets.view import Span, View
from rich.cells import cell_len
from textual.strip import Strip

_BAR_CELLS = 5


def _progress_spans(view: View) -> list[Span]:
    if view.is_outdated:
        return [("last good view", WARN)]
    total = len(view.board.gates)
    if not total:
        return []
    met = total - len(view.board.unmet)
    filled = _BAR_CELLS * met // total
    return [("▰" * filled, GOOD), ("▱" * (_BAR_CELLS - filled), DIM), (f" {met}/{total}", "")]


def _status_spans(view: View) -> list[Span]:
    board = view.board
    spans = _progress_spans(view)
    if view.is_done:
        spans.append(("  ✓ done", GOOD))
    if board.errors == [NO_DEFINITIONS]:
        spans.append(("  not set up; i drafts the checks", YOU))
    elif board.errors:
        spans.append((f"  ! {pluralize(len(board.errors), 'error')}", BAD))
    if view.needs:
        verb = "needs" if len(view.needs) == 1 else "need"
        spans.append((f"  ◆ {len(view.needs)} {verb} you", YOU))
    if board.conflicts:
        spans.append((f"  ! {pluralize(len(board.conflicts), 'conflict')}", WARN))
    if view.autopilots:
        spans.append(("  ● autopilot", BUSY))
    if view.is_paused:
        spans.append(("  ‖ paused", BAD))
    if running := sum(status.state == RUNNING for status in board.gates):
        spans.append((f"  ● {running} running", BUSY))
    if risks := sum(status.state == ACCEPTED_RISK for status in board.gates):
        spans.append((f"  △ {pluralize(risks, 'risk')}", WARN))
    spans.append((f"  {one_line(board.branch, 20)} ", DIM))
    return spans


class SummaryBar(Lines, can_focus=False):
    _left: tuple[str, str] = ("gatedeck", "")
    _right: list[Span] = [("reading… ", DIM)]

    def show(self, view: View) -> None:
        missions = view.board.missions
        if view.repository:
            self._left = (view.repository, missions[0].mission.title if len(missions) == 1 else "")
        elif len(missions) == 1:
            self._left = (missions[0].id, missions[0].mission.title)
        else:
            self._left = ("gatedeck", "")
        self._right = _status_spans(view)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        name, title = self._left
        left_width = max(0, self.size.width - sum(cell_len(text) for text, _ in self._right))
        title = one_line(title, max(2, left_width - len(name) - 5))
        left = self.strip([(f" {name}", BOLD), (f"  {title}", "")]).crop(0, max(0, left_width - 1))
        right = self.strip([(" ", ""), *self._right])
        return Strip.join([left, right]).adjust_cell_length(self.size.width)
