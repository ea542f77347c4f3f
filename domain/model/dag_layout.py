"""Draws a DAG in text, a row to a node. A line leaves a node downwards and reaches each dependant's row.

    ✓     models
    ├─●   routes
    ✓ │   auth
    ⊘─╯   tests

A column is used again once its last dependant is drawn. Where a row crosses a line that is not meant for
it, the line stays whole (`─│─`), so a crossing never looks like a junction.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatedeck.domain.model.definitions import SubMission

NODE = "*"


class Row(NamedTuple):
    """One row of the graph.

    `drawing` has NODE where the node's mark goes. A row without a node only continues lines.
    """

    drawing: str
    node: str | None
    # For each lane, the node whose line comes down it into this row.
    lanes: tuple[str | None, ...] = ()

    def cells_of(self, node: str, joins: bool) -> set[int]:
        """Gives the positions in `drawing` of the line from `node`. With `joins`, they reach this row's own mark."""
        if node not in self.lanes:
            return set()
        start = 2 * self.lanes.index(node)
        end = self.drawing.index(NODE) if joins else start
        return set(range(min(start, end), max(start, end) + 1))


def critical_path(subs: Iterable[SubMission]) -> list[str]:
    """Gives the longest chain of dependencies. Each of `subs` must come after its dependencies."""
    lengths: dict[str, int] = {}
    follows: dict[str, str] = {}
    for sub in subs:
        follows[sub.id] = max((one for one in sub.depends_on if one in lengths), key=lengths.__getitem__, default="")
        lengths[sub.id] = lengths.get(follows[sub.id], 0) + 1
    chain = []
    step = max(lengths, key=lengths.__getitem__, default="")
    while step:
        chain.append(step)
        step = follows[step]
    return chain[::-1]


def _junction(continues: bool, left: bool, right: bool) -> str:
    if left and right:
        return "┼" if continues else "┴"
    if left:
        return "┤" if continues else "╯"
    return "├" if continues else "╰"


def draw(subs: Sequence[SubMission]) -> list[Row]:
    """Lays out the rows. Each of `subs` must come after its dependencies."""
    position = {sub.id: index for index, sub in enumerate(subs)}
    parents_of = {s.id: [p for p in s.depends_on if position.get(p, len(subs)) < position[s.id]] for s in subs}
    awaiting = Counter(parent for parents in parents_of.values() for parent in parents)
    lanes: list[str | None] = []
    rows: list[Row] = []
    for sub in subs:
        awaiting.subtract(parents_of[sub.id])
        sources = {lanes.index(parent) for parent in parents_of[sub.id]}
        ending = sorted(lane for lane in sources if not awaiting[lanes[lane] or ""])
        if ending:
            column = ending[0]
        else:
            if None not in lanes:
                lanes.append(None)
            column = lanes.index(None)
        # Two marks right above each other would not show whether a line joins them.
        if ending and rows[-1].node == lanes[column]:
            rows.append(Row(" ".join("│" if lane else " " for lane in lanes).rstrip(), None, tuple(lanes)))

        first, last = min(sources | {column}), max(sources | {column})
        cells = []
        for lane, occupant in enumerate(lanes):
            if lane == column:
                cell = NODE
            elif lane in sources:
                cell = _junction(continues=lane not in ending, left=lane > first, right=lane < last)
            elif occupant:
                cell = "│"
            elif first < lane < last:
                cell = "─"
            else:
                cell = " "
            gap = "─" if first <= lane < last else " "
            cells.append(cell + gap)
        rows.append(Row("".join(cells).rstrip(), sub.id, tuple(lanes)))

        for lane in ending:
            lanes[lane] = None
        lanes[column] = sub.id if awaiting[sub.id] else None
        while lanes and lanes[-1] is None:
            lanes.pop()
    return rows
