"""What the panes are given to show, and what can be selected in them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.model.agents import Agent, Need, Question
from gatedeck.domain.model.board import Board, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Problem, Task
from gatedeck.domain.model.views import Decision, Event

if TYPE_CHECKING:
    from rich.style import Style


class MissionTask(NamedTuple):
    mission: MissionStatus
    task: Task


Item = MissionTask | MissionStatus | SubStatus | GateStatus | Problem | Event | Decision | Agent | Question
# Text with its tone, one of those in `marks` or none; or with a style of its own.
Span = tuple[str, "str | Style"]


class View(NamedTuple):
    """`board` has each piece of work as it stands in the worktree that holds it. `events` is None until read."""

    board: Board
    is_done: bool = False
    # Whether this is the last good board, shown because a file is broken.
    is_outdated: bool = False
    agents: Sequence[Agent] = ()
    needs: Sequence[Need] = ()
    is_paused: bool = False
    # Stands for the files, which can change a diff and leave the board as it is.
    contents: object = None
    events: Sequence[Event] | None = None
    decisions: Sequence[Decision] = ()


class Narrowing(NamedTuple):
    """The node selected in the Plan pane, to which the gates and the history are narrowed."""

    label: str = ""
    subjects: frozenset[str] | None = None

    def keeps(self, subject: str) -> bool:
        return self.subjects is None or subject in self.subjects
