"""The options of a run, and its report."""

from collections.abc import Callable, Sequence
from threading import Event
from typing import NamedTuple

from gatedeck.domain.model.board import Board, GateStatus
from gatedeck.domain.model.outcome import Outcome

Listener = Callable[[Outcome], None]


class RunReport(NamedTuple):
    """The outcomes of a run. `board` is the part of the board that was asked for, as it stands afterwards."""

    outcomes: Sequence[Outcome]
    board: Board


class RunOptions(NamedTuple):
    """The options of a run.

    `shard` is (I, N), counting from 1. Setting `cancel` ends the commands and records nothing for them.
    """

    force: bool = False
    jobs: int | None = None
    shard: tuple[int, int] | None = None
    skip: Callable[[GateStatus], bool] = lambda status: False
    listener: Listener | None = None
    cancel: Event | None = None
    # Whether a project check that fails is run on the base too, to learn whether the failure is older than the work.
    tries_the_base: bool = True

    def tell(self, outcome: Outcome) -> None:
        if self.listener:
            self.listener(outcome)


DEFAULTS = RunOptions()
