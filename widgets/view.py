"""Defines the data that the panes show, and the items that can be selected in them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.model.agents import Agent, Need, Question
from gatedeck.domain.model.board import Board, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Problem, Task
from gatedeck.domain.model.launching.autopilot import Summary
from gatedeck.domain.model.views import Decision, Event

if TYPE_CHECKING:
    from rich.style import Style


class MissionTask(NamedTuple):
    mission: MissionStatus
    task: Task


class Repository(NamedTuple):
    """One line of the overview that `--all` has. `worktree` is its main one."""

    id: str
    worktree: str
    board: Board
    is_done: bool
    agent_count: int
    need_count: int


Item = Repository | MissionTask | MissionStatus | SubStatus | GateStatus | Problem | Event | Decision | Agent | Question
# A piece of text and its style: a name from `symbols`, "" for plain text, or a Rich style.
Span = tuple[str, "str | Style"]


class View(NamedTuple):
    """Everything that the panes show.

    `board` has each piece of work in the state that it has in its own worktree. `events` is None until it is read.
    """

    board: Board
    is_done: bool = False
    # Whether this is the last good board, shown because a file is broken.
    is_outdated: bool = False
    agents: Sequence[Agent] = ()
    needs: Sequence[Need] = ()
    is_paused: bool = False
    autopilots: Sequence[Summary] = ()
    # With `--all`: every repository, and the name of the one that `board` is of. The agents and needs are of all.
    repositories: Sequence[Repository] = ()
    repository: str = ""
    # Changes when the files do, because an edit can change a diff without changing the board.
    contents: object = None
    events: Sequence[Event] | None = None
    decisions: Sequence[Decision] = ()


class Narrowing(NamedTuple):
    """The node selected in the Plan pane, to which the gates and the history are narrowed."""

    label: str = ""
    subjects: frozenset[str] | None = None

    def keeps(self, subject: str) -> bool:
        return self.subjects is None or subject in self.subjects
