"""The missions, each with the DAG of its sub-missions."""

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
_LIT, _WIDEST_WORD = "lit", len("blocked")
_FEW_MISSIONS = 3
# Past this many sub-missions, the finished ones start out folded.
_MANY_SUBS = 30


@lru_cache(64)
def _drawn(graph: tuple[tuple[str, tuple[str, ...]], ...]) -> list[dag_layout.Row]:
    """The shape outlasts many changes of state."""
    return dag_layout.draw([SubMission(sub_id, "", "", "", None, depends_on) for sub_id, depends_on in graph])


def _task_rows(mission: MissionStatus, hides_finished: bool) -> Iterator[Row]:
    for task in (task for task in mission.mission.tasks if not (hides_finished and task.done)):
        box = ("✓ ", GOOD) if task.done else ("□ ", "")
        spans = [("  " * (1 + min(task.depth, 4)), ""), box, (one_line(task.text, 200), DIM if task.done else "")]
        yield Row(f"{mission.id}:{task.line}", fixed(*spans), MissionTask(mission, task))


def _mission_spans(status: MissionStatus, is_folded: bool) -> list[Span]:
    shape, word, tone = work_symbol(status)
    parts = [task.done for task in status.mission.tasks] + [sub.state in FINISHED for sub in status.sub_missions]
    share = f"{'▸' if is_folded else '▾'} {sum(parts)}/{len(parts)}  " if parts else ""
    note = share + (work_note(status) or one_line(status.mission.title))
    return [(f"{shape} ", tone), (status.id, BOLD), (f"  {word}", tone), (f"  {note}", DIM)]


def _lines(row: dag_layout.Row, width: int, lit: Collection[int], mark: Span) -> list[Span]:
    cells = enumerate(row.drawing.ljust(width))
    return [mark if cell == NODE else (cell, _LIT if at in lit else DIM) for at, cell in cells]


def _lit(row: dag_layout.Row, node: SubStatus | None, selected: SubStatus, is_below: bool) -> set[int]:
    """The lines that lead to the selected node, and those that leave it."""
    if is_below:
        return row.cells_of(selected.id, joins=bool(node and selected.id in node.sub.depends_on))
    joins = row.node == selected.id
    return {at for parent in selected.sub.depends_on for at in row.cells_of(parent, joins)}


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
        # The missions that the reader has folded or unfolded, against their default.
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
        missions = self._view.board.missions if self._view else ()
        return next((mission for mission in missions if any(unit.id == unit_id for unit in mission.with_subs)), None)

    @property
    def _mission(self) -> MissionStatus | None:
        item = self.item.mission if isinstance(self.item, MissionTask) else self.item
        return self._mission_of(item.id) if isinstance(item, MissionStatus | SubStatus) else None

    def action_fold(self) -> None:
        if mission := self._mission:
            self._toggled ^= {mission.id}
            self.rebuild()
            self._select(self._position(mission.id) or 0)

    def _hides(self, status: MissionStatus) -> bool:
        return len(status.sub_missions) > _MANY_SUBS if self._hides_finished is None else self._hides_finished

    def action_fold_finished(self) -> None:
        self._hides_finished = not (self._hides(self._mission) if self._mission else self._hides_finished)
        self.rebuild()
        self.action_move(0)

    def action_neighbourhood(self) -> None:
        item = self.item
        if not (self._centre or isinstance(item, SubStatus)):
            self.notify("Select a sub-mission first.", severity="warning")
        self._centre = item.id if isinstance(item, SubStatus) and item.id != self._centre else ""
        self.rebuild()
        self.action_move(0)

    def action_mission(self, step: int) -> None:
        places = [at for at, row in enumerate(self._selectable) if isinstance(self._rows[row].item, MissionStatus)]
        self._select(next((at for at in places[::step] if (at - self._cursor) * step > 0), self._cursor))

    def go_to(self, row_key: str) -> None:
        if self._position(row_key) is None and self._view and (mission := self._mission_of(row_key)):
            self._toggled ^= {mission.id} if self._is_folded(mission, self._view) else set()
            self._centre, self._hides_finished = "", False
            self.rebuild()
        super().go_to(row_key)

    def summary(self, view: View, narrowing: Narrowing) -> str:
        if view.is_outdated or self._centre:
            return "last good view" if view.is_outdated else f"around {self._centre.rpartition('/')[2]}"
        return pluralize(len(view.board.missions), "mission") if len(view.board.missions) > 1 else ""

    def when_empty(self, view: View) -> str:
        if view.board.file_errors:
            return "A file is broken. Pane 2 says where. E opens it."
        if any(problem != NO_DEFINITIONS for problem in view.board.errors):
            return "Pane 2 says what is wrong."
        return (
            "No mission yet. "
            + ("The folder gates are in pane 2. " if view.board.gates else "")
            + "Press i to draft one."
        )

    def narrowing(self, view: View) -> Narrowing:
        item, mission = self.item, self._mission
        if mission and isinstance(item, SubStatus):
            plan = view.board.gate(f"{mission.id}/plan")
            return Narrowing(
                item.id, frozenset(item.sub.subjects() | ({plan.id} if plan and plan.blocks(item.id) else set()))
            )
        if mission and len(view.board.missions) > 1:
            return Narrowing(mission.id, frozenset(mission.mission.subjects()))
        return Narrowing()

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        if len(view.board.missions) > 1:
            yield Row("*", fixed(("All missions", BOLD)))
        for status in view.board.missions:
            is_folded = (self._is_folded(status, view) and not self.filter) or status.state == CLOSED
            yield Row(status.id, partial(_mission_spans, status, is_folded), status)
            if not is_folded:
                yield from self._graph(status)
                yield from _task_rows(status, self._hides(status) and not self.filter)

    def _chosen(self, mission: MissionStatus) -> tuple[Sequence[SubStatus], str]:
        """With what to say of the others."""
        subs = mission.sub_missions
        if centre := next((sub for sub in subs if sub.id == self._centre), None):
            near = [s for s in subs if s.id in (centre.id, *centre.sub.depends_on) or centre.id in s.sub.depends_on]
            return near, f"{len(subs) - len(near)} more, further off"
        still_open = [sub for sub in subs if sub.state not in FINISHED or self.filter or not self._hides(mission)]
        doubts = sum(sub.recheck for sub in subs)
        return still_open, f"{len(subs) - len(still_open)} finished" + (f", {doubts} to recheck" if doubts else "")

    def _graph(self, mission: MissionStatus) -> Iterator[Row]:
        shown, rest = self._chosen(mission)
        if len(shown) < len(mission.sub_missions):
            yield Row(None, fixed((f"  ▸ {rest}", DIM)))
        subs = {status.id: status for status in shown}
        names = {sub_id: sub_id.removeprefix(f"{mission.id}/") for sub_id in subs}
        path = critical_path(sub.sub for sub in mission.sub_missions if sub.state not in FINISHED)
        critical = set(path) if len(path) > 1 else set()
        drawn = _drawn(tuple((status.id, tuple(status.sub.depends_on)) for status in shown))
        room = max(self.size.width, 24) // 3
        name_width = min(room, max(map(cell_len, names.values()), default=0))
        graph_width = max((len(row.drawing) for row in drawn), default=0)
        if graph_width > max(room, self.size.width - name_width - 14):
            # Lines that are cut off could be misread, so there are none: each row names what it waits for.
            yield Row(None, fixed(("  too wide for lines: f or +", DIM)))
            drawn, graph_width = [dag_layout.Row(NODE, row.node) for row in drawn if row.node], 1
        places = {row.node: at for at, row in enumerate(drawn)}
        word_width = min(_WIDEST_WORD, max((len(status.state) for status in shown), default=0))

        def draw(at: int) -> list[Span]:
            row, selected = drawn[at], self.item
            status, lit = subs.get(row.node or ""), set()
            if isinstance(selected, SubStatus) and selected.id in places:
                lit = _lit(row, status, selected, at > places[selected.id])
            if status is None:
                return [("  ", ""), *_lines(row, 0, lit, ("", ""))]
            (shape, word, tone), name, is_critical = work_symbol(status), names[status.id], status.id in critical
            note = work_note(status) or ("" if status.sub.title == name else one_line(status.sub.title))
            return [
                (f"{CRITICAL} " if is_critical else "  ", BUSY),
                *_lines(row, graph_width, lit, (shape, tone)),
                (f" {padded(name, name_width)} ", BOLD if is_critical else ""),
                (f"{word:{word_width}}", tone),
                (f" {note}", DIM),
            ]

        yield from (Row(row.node, partial(draw, at), subs.get(row.node or "")) for at, row in enumerate(drawn))
