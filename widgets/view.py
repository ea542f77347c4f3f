"""What the panes are given to show, and what can be selected in them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..domain.board import Board, GateStatus, MissionStatus, SubStatus
from ..domain.decisions import Decision
from ..domain.model import Problem, Task
from ..domain.timeline import Event


class MissionTask(NamedTuple):
    mission: MissionStatus
    task: Task


Item = MissionTask | MissionStatus | SubStatus | GateStatus | Problem | Event | Decision
# Text with its tone, one of those in `app.marks`, or none.
Span = tuple[str, str]


class View(NamedTuple):
    board: Board
    events: Sequence[Event] = ()
    decisions: Sequence[Decision] = ()


class Narrowing(NamedTuple):
    """The node selected in the Plan pane, to which the gates and the history are narrowed."""

    label: str = ""
    subjects: frozenset[str] | None = None

    def keeps(self, subject: str) -> bool:
        return self.subjects is None or subject in self.subjects
