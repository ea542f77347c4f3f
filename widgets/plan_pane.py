"""The missions, each with the DAG of its sub-missions."""

from collections.abc import Iterator

from rich.cells import cell_len

from ..app.marks import BOLD, DIM, GOOD, work_mark, work_note
from ..domain.board import ACTIVE, CLOSED, FINISHED, MissionStatus, SubStatus
from ..domain.lanes import NODE, draw
from ..domain.words import counted, one_line
from .keys import key
from .row_list import Row, RowList, padded
from .view import MissionTask, Narrowing, Span, View

_FEW_MISSIONS = 3


def _task_rows(mission: MissionStatus) -> Iterator[Row]:
    for task in mission.mission.tasks:
        box = ("✓ ", GOOD) if task.done else ("□ ", "")
        spans = [("  " * (1 + min(task.depth, 4)), ""), box, (one_line(task.text, 200), DIM if task.done else "")]
        yield Row(f"{mission.id}:{task.line}", spans, MissionTask(mission, task))


class PlanPane(RowList):
    BINDINGS = [key("space,z", "fold", "Fold or unfold the mission")]

    def __init__(self) -> None:
        super().__init__("Plan", 1)
        # The missions that the reader has folded or unfolded, against their default.
        self._toggled: set[str] = set()

    def _is_folded(self, status: MissionStatus, view: View) -> bool:
        by_default = len(view.board.missions) > _FEW_MISSIONS and status.state != ACTIVE
        return by_default != (status.id in self._toggled)

    def action_fold(self) -> None:
        while self.item and not isinstance(self.item, MissionStatus):
            self.action_move(-1)
            if self.filter:
                return
        if isinstance(self.item, MissionStatus):
            self._toggled ^= {self.item.id}
            self.rebuild()

    def summary(self, view: View, narrowing: Narrowing) -> str:
        return counted(len(view.board.missions), "mission") if len(view.board.missions) > 1 else ""

    def when_empty(self, view: View) -> str:
        return (
            "No mission yet. " + "The folder gates are in pane 2. " * bool(view.board.gates) + "Press i to draft one."
        )

    def narrowing(self, view: View) -> Narrowing:
        item = self.item.mission if isinstance(self.item, MissionTask) else self.item
        if isinstance(item, SubStatus):
            holding = {status.id for status in view.board.gates if status.holds_up(item.id)}
            mission = next(status for status in view.board.missions if item in status.sub_missions)
            return Narrowing(item.id, frozenset(item.sub.subjects() | (holding & mission.mission.subjects())))
        if isinstance(item, MissionStatus) and len(view.board.missions) > 1:
            return Narrowing(item.id, frozenset(item.mission.subjects()))
        return Narrowing()

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        if len(view.board.missions) > 1:
            yield Row("*", [("All missions", BOLD)])
        for status in view.board.missions:
            shape, word, tone = work_mark(status)
            parts = [task.done for task in status.mission.tasks] + [
                sub.state in FINISHED for sub in status.sub_missions
            ]
            is_folded = self._is_folded(status, view) or status.state == CLOSED
            share = f"{'▸' if is_folded else '▾'} {sum(parts)}/{len(parts)}  " if parts else ""
            note = share + (work_note(status) or one_line(status.mission.title))
            yield Row(
                status.id, [(f"{shape} ", tone), (status.id, BOLD), (f"  {word}", tone), (f"  {note}", DIM)], status
            )
            if not is_folded:
                yield from self._graph(status)
                yield from _task_rows(status)

    def _graph(self, mission: MissionStatus) -> Iterator[Row]:
        subs = {status.id: status for status in mission.sub_missions}
        names = {sub_id: sub_id.removeprefix(f"{mission.id}/") for sub_id in subs}
        drawn = draw([status.sub for status in mission.sub_missions])
        room = max(self.size.width, 24) // 3
        graph_width = min(room, max((len(row.drawing) for row in drawn), default=0))
        name_width = min(room, max(map(cell_len, names.values()), default=0))
        for drawing, node in drawn:
            if len(drawing) > graph_width:
                # Lines beyond the pane are cut off; a node out there keeps its mark at the edge.
                drawing = drawing[: graph_width - 1] + (NODE if NODE in drawing[graph_width - 1 :] else "…")
            left, _, right = drawing.ljust(graph_width).partition(NODE)
            spans: list[Span] = [(f"  {left}", DIM)]
            if node:
                status = subs[node]
                shape, word, tone = work_mark(status)
                note = work_note(status) or one_line(status.sub.title)
                spans += [
                    (shape, tone),
                    (right, DIM),
                    (f" {padded(names[node], name_width)} ", ""),
                    (word, tone),
                    (f" {note}", DIM),
                ]
            yield Row(node, spans, subs.get(node or ""))
