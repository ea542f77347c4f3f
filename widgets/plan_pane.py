"""Lists the missions, each with the graph of its sub-missions and its tasks."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial

from gatedeck.domain.model import dag_layout
from gatedeck.domain.model.board import ACTIVE, CLOSED, FINISHED, MissionStatus, SubStatus
from gatedeck.domain.model.dag_layout import NODE, critical_path
from gatedeck.domain.model.definitions import NO_DEFINITIONS, SubMission
from gatedeck.domain.text import one_line, pluralize
from gatedeck.widgets.keys import key
from gatedeck.widgets.row_list import Row, RowList, fixed, padded
from gatedeck.widgets.symbols import BOLD, BUSY, DIM, GOOD, work_note, work_symbol
from gatedeck.widgets.view import MissionTask, Narrowing, Span, View
from rich.cells import cell_len

CRITICAL = "»"
_HIGHLIGHT = "highlight"
_WIDEST_WORD = len("blocked")
_MAX_TASK_DEPTH = 4
_MIN_PANE_WIDTH = 24
# The cells that a row needs besides its graph and its name.
_RESERVED_WIDTH = 14
# Past this many missions, those that are not active start out folded.
_FEW_MISSIONS = 3
# Past this many sub-missions, the finished ones start out folded.
_MANY_SUBS = 30


@lru_cache(64)
def _graph_layout(graph: tuple[tuple[str, tuple[str, ...]], ...]) -> list[dag_layout.Row]:
    """Lays out a graph. The result is cached, because states change far more often than dependencies."""
    return dag_layout.draw([SubMission(sub_id, "", "", "", None, depends_on) for sub_id, depends_on in graph])


def _without_markdown(text: str) -> str:
    """Leaves out the marks of bold text, code and links. The details show the text as it is written."""
    return re.sub(r"\*\*(.+?)\*\*|`([^`]+)`|\[([^\]]+)\]\([^)]*\)", r"\1\2\3", one_line(text, 200))


def _task_rows(mission: MissionStatus, hides_finished: bool) -> Iterator[Row]:
    for task in mission.mission.tasks:
        if hides_finished and task.done:
            continue
        indent = "  " * (1 + min(task.depth, _MAX_TASK_DEPTH))
        text = _without_markdown(task.text)
        if task.done:
            draw = fixed((indent, ""), ("✓ ", GOOD), (text, DIM))
        else:
            draw = fixed((indent, ""), ("□ ", ""), (text, ""))
        yield Row(f"{mission.id}:{task.line}", draw, MissionTask(mission, task))


def _mission_spans(status: MissionStatus, is_folded: bool, name_width: int, word_width: int) -> list[Span]:
    shape, word, style = work_symbol(status)
    parts = [task.done for task in status.mission.tasks] + [sub.state in FINISHED for sub in status.sub_missions]
    note = work_note(status) or _without_markdown(status.mission.title)
    if parts:
        arrow = "▸" if is_folded else "▾"
        note = f"{arrow} {sum(parts)}/{len(parts)}  {note}"
    return [
        (f"{shape} ", style),
        (padded(status.id, name_width), BOLD),
        (f"  {word:{word_width}}", style),
        (f"  {note}", DIM),
    ]


def _graph_spans(row: dag_layout.Row, width: int, highlighted: Collection[int], symbol: Span) -> list[Span]:
    spans = []
    for column, cell in enumerate(row.drawing.ljust(width)):
        if cell == NODE:
            spans.append(symbol)
        elif column in highlighted:
            spans.append((cell, _HIGHLIGHT))
        else:
            spans.append((cell, DIM))
    return spans


def _highlighted_cells(row: dag_layout.Row, node: SubStatus | None, selected: SubStatus, is_below: bool) -> set[int]:
    """Returns the cells of a row whose lines lead to the selected node or leave it."""
    if is_below:
        return row.cells_of(selected.id, joins=bool(node and selected.id in node.sub.depends_on))
    cells: set[int] = set()
    for parent in selected.sub.depends_on:
        cells |= row.cells_of(parent, joins=row.node == selected.id)
    return cells


def _are_neighbours(one: SubStatus, other: SubStatus) -> bool:
    return one.id in other.sub.depends_on or other.id in one.sub.depends_on


class PlanPane(RowList):
    BINDINGS = [
        key("space", "fold", "fold", "Fold or unfold the mission"),
        key("z", "fold_finished", "fold finished", "Hide what is finished, or show it again"),
        key("f", "neighbourhood", "neighbours", "Only the node, what it needs and what it frees; again for all"),
        key("right_square_bracket", "mission(1)", "next mission"),
        key("left_square_bracket", "mission(-1)", "previous mission"),
    ]

    def __init__(self) -> None:
        super().__init__("Plan", 1)
        # The missions that the reader has switched from their default, folded or unfolded.
        self._toggled: set[str] = set()
        self._hides_finished: bool | None = None
        self._centre = ""
        self._width = 0

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._width = self.size.width
            self.rebuild()

    def _is_folded(self, status: MissionStatus, view: View) -> bool:
        by_default = len(view.board.missions) > _FEW_MISSIONS and status.state != ACTIVE
        return by_default != (status.id in self._toggled)

    def _mission_of(self, unit_id: str) -> MissionStatus | None:
        if self._view is None:
            return None
        for mission in self._view.board.missions:
            if any(unit.id == unit_id for unit in mission.with_subs):
                return mission
        return None

    @property
    def _mission(self) -> MissionStatus | None:
        item = self.item
        if isinstance(item, MissionTask):
            return self._mission_of(item.mission.id)
        if isinstance(item, MissionStatus | SubStatus):
            return self._mission_of(item.id)
        return None

    def action_fold(self) -> None:
        if mission := self._mission:
            self._toggled ^= {mission.id}
            self.rebuild()
            self._select(self._position(mission.id) or 0)

    def _should_hide_finished(self, status: MissionStatus) -> bool:
        if self._hides_finished is None:
            return len(status.sub_missions) > _MANY_SUBS
        return self._hides_finished

    def action_fold_finished(self) -> None:
        if mission := self._mission:
            self._hides_finished = not self._should_hide_finished(mission)
        else:
            self._hides_finished = not self._hides_finished
        self.rebuild()
        self.action_move(0)

    def action_neighbourhood(self) -> None:
        item = self.item
        if not (self._centre or isinstance(item, SubStatus)):
            self.notify("Select a sub-mission first.", severity="warning")
        if isinstance(item, SubStatus) and item.id != self._centre:
            self._centre = item.id
        else:
            self._centre = ""
        self.rebuild()
        self.action_move(0)

    def action_mission(self, step: int) -> None:
        positions = [at for at, row in enumerate(self._selectable) if isinstance(self._rows[row].item, MissionStatus)]
        if step > 0:
            target = min((at for at in positions if at > self._cursor), default=self._cursor)
        else:
            target = max((at for at in positions if at < self._cursor), default=self._cursor)
        self._select(target)

    def go_to(self, row_key: str) -> None:
        if self._position(row_key) is None:
            self._unhide(row_key)
        super().go_to(row_key)

    def _unhide(self, unit_id: str) -> None:
        mission = self._mission_of(unit_id)
        if self._view is None or mission is None:
            return
        if self._is_folded(mission, self._view):
            self._toggled ^= {mission.id}
        self._centre = ""
        self._hides_finished = False
        self.rebuild()

    def summary(self, view: View, narrowing: Narrowing) -> str:
        if view.is_outdated:
            return "last good view"
        if self._centre:
            return f"around {self._centre.rpartition('/')[2]}"
        if len(view.board.missions) > 1:
            return pluralize(len(view.board.missions), "mission")
        return ""

    def when_empty(self, view: View) -> str:
        if view.board.file_errors:
            return "A file is broken. Pane 2 says where. E opens it."
        if any(problem != NO_DEFINITIONS for problem in view.board.errors):
            return "Pane 2 says what is wrong."
        if view.board.gates:
            return "No mission is open. Press i to draft one."
        return "Nothing is checked yet. Press i to draft the checks."

    def narrowing(self, view: View) -> Narrowing:
        item = self.item
        mission = self._mission
        if mission and isinstance(item, SubStatus):
            plan = view.board.gate(f"{mission.id}/plan")
            subjects = frozenset(item.sub.subjects())
            if plan and plan.blocks(item.id):
                subjects |= {plan.id}
            return Narrowing(item.id, subjects)
        if mission and len(view.board.missions) > 1:
            return Narrowing(mission.id, frozenset(mission.mission.subjects()))
        return Narrowing()

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        if len(view.board.missions) > 1:
            yield Row("*", fixed(("All missions", BOLD)))
        missions = view.board.missions
        name_width = max((cell_len(status.id) for status in missions), default=0)
        if len(missions) > 1:
            name_width = min(name_width, max(self.size.width, _MIN_PANE_WIDTH) // 2)
        word_width = min(_WIDEST_WORD, max((len(status.state) for status in missions), default=0))
        for status in missions:
            is_folded = (self._is_folded(status, view) and not self.filter) or status.state == CLOSED
            yield Row(status.id, partial(_mission_spans, status, is_folded, name_width, word_width), status)
            if not is_folded:
                yield from self._graph_rows(status)
                yield from _task_rows(status, self._should_hide_finished(status) and not self.filter)

    def _visible_subs(self, mission: MissionStatus) -> tuple[Sequence[SubStatus], str]:
        """Returns the sub-missions to show, and a note about the hidden ones."""
        subs = mission.sub_missions
        centre = next((sub for sub in subs if sub.id == self._centre), None)
        if centre:
            near = [sub for sub in subs if sub.id == centre.id or _are_neighbours(sub, centre)]
            return near, f"{len(subs) - len(near)} more, further off"
        shown = subs
        if self._should_hide_finished(mission) and not self.filter:
            shown = [sub for sub in subs if sub.state not in FINISHED]
        note = f"{len(subs) - len(shown)} finished"
        if to_recheck := sum(sub.recheck for sub in subs):
            note += f", {to_recheck} changed since"
        return shown, note

    def _graph_rows(self, mission: MissionStatus) -> Iterator[Row]:
        shown, hidden_note = self._visible_subs(mission)
        if len(shown) < len(mission.sub_missions):
            yield Row(None, fixed((f"  ▸ {hidden_note}", DIM)))
        subs = {status.id: status for status in shown}
        names = {sub_id: sub_id.removeprefix(f"{mission.id}/") for sub_id in subs}
        path = critical_path(sub.sub for sub in mission.sub_missions if sub.state not in FINISHED)
        critical = set(path) if len(path) > 1 else set()
        layout = _graph_layout(tuple((status.id, tuple(status.sub.depends_on)) for status in shown))
        third_of_pane = max(self.size.width, _MIN_PANE_WIDTH) // 3
        name_width = min(third_of_pane, max(map(cell_len, names.values()), default=0))
        graph_width = max((len(row.drawing) for row in layout), default=0)
        if graph_width > max(third_of_pane, self.size.width - name_width - _RESERVED_WIDTH):
            # Lines that are cut off could be misread, so none are drawn. Each row names what it waits for.
            yield Row(None, fixed(("  too wide for lines: f or +", DIM)))
            layout = [dag_layout.Row(NODE, row.node) for row in layout if row.node]
            graph_width = 1
        index_of = {row.node: index for index, row in enumerate(layout)}
        word_width = min(_WIDEST_WORD, max((len(status.state) for status in shown), default=0))

        def draw(index: int) -> list[Span]:
            row = layout[index]
            status = subs.get(row.node or "")
            selected = self.item
            highlighted: set[int] = set()
            if isinstance(selected, SubStatus) and selected.id in index_of:
                highlighted = _highlighted_cells(row, status, selected, is_below=index > index_of[selected.id])
            if status is None:
                return [("  ", ""), *_graph_spans(row, 0, highlighted, ("", ""))]
            shape, word, style = work_symbol(status)
            name = names[status.id]
            note = work_note(status)
            if not note and status.sub.title != name:
                note = _without_markdown(status.sub.title)
            margin, name_style = "  ", ""
            if status.id in critical:
                margin, name_style = f"{CRITICAL} ", BOLD
            return [
                (margin, BUSY),
                *_graph_spans(row, graph_width, highlighted, (shape, style)),
                (f" {padded(name, name_width)} ", name_style),
                (f"{word:{word_width}}", style),
                (f" {note}", DIM),
            ]

        for index, row in enumerate(layout):
            yield Row(row.node, partial(draw, index), subs.get(row.node or ""))
