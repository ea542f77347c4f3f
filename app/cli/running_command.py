"""The base of the commands that run gates."""

from __future__ import annotations

import signal
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.app.cli.render import print_unmet
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.domain import api
from gatedeck.domain.model.board import FAILED, Board
from gatedeck.domain.model.outcome import Outcome
from gatedeck.widgets.symbols import BOLD, DIM

_TAIL_LINES = 30


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("it must be 1 or more")
    return int(text)


def add_verify(parser: ArgumentParser) -> None:
    parser.add_argument("--verify", default="", metavar="COMMAND", help="one more gate; it replaces none")


def run_json(outcomes: Sequence[Outcome], board: Board) -> dict[str, object]:
    return board.as_json() | {"runs": [outcome.as_json() for outcome in outcomes]}


def run_options(progress: RunProgress) -> api.RunOptions:
    # The commands are in process groups of their own, so gatedeck has to end them itself.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    return api.RunOptions(listener=progress.tell)


class RunningCommand(Command):
    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "-j", "--jobs", type=positive_integer, metavar="N", help="how many at once; default: one a core"
        )
        add_holder(parser)

    def options(self, progress: RunProgress) -> api.RunOptions:
        return run_options(progress)._replace(jobs=self.args.jobs)

    def show_failures(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.result == FAILED and outcome.log:
                self.terminal.err.line((f"── {outcome.gate.id}", BOLD), (f"  {outcome.log}", DIM))
                self.terminal.err.line(outcome.failed_tests or api.tail(outcome.log, _TAIL_LINES) or "(no output)")

    def show(self, outcomes: Sequence[Outcome], board: Board, **more: object) -> None:
        self.show_failures(outcomes)
        if self.terminal.as_json:
            self.terminal.json(run_json(outcomes, board) | more)
        else:
            print_unmet(self.out, board)


def read_shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise ArgumentTypeError("write it as I/N, with I from 1 to N")
    return int(index), int(count)
