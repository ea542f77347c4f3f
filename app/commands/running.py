"""`run` and `complete`."""

import signal
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from typing import Any

from ...domain.actions.outcome import Outcome
from ...domain.actions.running import RunOptions, RunReport, run
from ...domain.board import CLOSED, FAILED, Board
from ...domain.words import counted
from ...widgets.marks import BOLD, DIM, GOOD, WARN
from ..board_text import exit_code, print_unmet
from ..progress_text import Progress
from . import Command, add_holder
from .ci import add_ci_options, serve_ci

_TAIL_LINES = 30


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("it must be 1 or more")
    return int(text)


def add_verify(parser: ArgumentParser) -> None:
    parser.add_argument("--verify", default="", metavar="COMMAND", help="one more gate; it replaces none")


class Runs(Command):
    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("-j", "--jobs", type=_positive, metavar="N", help="how many at once; default: one a core")
        add_holder(parser)

    def options(self, progress: Progress) -> RunOptions:
        # The commands are in process groups of their own, so it falls to us to end them.
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.default_int_handler)
        return RunOptions(jobs=self.args.jobs, listener=progress.tell)

    def show(self, outcomes: Sequence[Outcome], board: Board, **more: object) -> None:
        for outcome in outcomes:
            if outcome.result == FAILED:
                from ...domain.process import tail

                self.terminal.err.line((f"── {outcome.gate.id}", BOLD), (f"  {outcome.log}", DIM))
                self.terminal.err.line(tail(outcome.log, _TAIL_LINES) or "(no output)")
        if self.terminal.as_json:
            self.terminal.json(board.as_json() | {"runs": [outcome.as_json() for outcome in outcomes], **more})
        else:
            print_unmet(self.out, board)


def read_shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise ArgumentTypeError("write it as I/N, with I from 1 to N")
    return int(index), int(count)


class Run(Runs):
    examples = (
        "gatedeck run",
        "gatedeck run tests --force",
        "gatedeck run --watch",
        "gatedeck run --shard 2/4 --junit /tmp/gates.xml  # in CI",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("targets", nargs="*", metavar="TARGET", help="gates, sub-missions, missions or folders")
        parser.add_argument("--force", action="store_true", help="run met gates again too")
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--watch", action="store_true", help="stay, and run again whatever goes stale")
        mode.add_argument("--shard", type=read_shard, metavar="I/N", help="run this share of the gates, met or not")
        add_ci_options(parser)
        Runs.arguments(parser)

    def _once(self, **options: Any) -> RunReport:
        with Progress(self.terminal.err) as progress:
            return run(
                self.workspace,
                *self.args.targets,
                actor=self.actor(),
                options=self.options(progress)._replace(**options),
            )

    def _tell(self, report: RunReport) -> None:
        self.show(*report)
        serve_ci(self, report.board)
        self.out.stream.flush()

    def run(self) -> int:
        if self.args.watch:
            from ..rerunning import keep_running

            keep_running(self.workspace, self._once, self._tell, self.terminal.err, force=self.args.force)
            return 0
        report = self._once(force=self.args.force, shard=self.args.shard)
        if not report.outcomes:
            self.terminal.err.line("Nothing to run.")
        self._tell(report)
        return exit_code(report.board) or int(any(outcome.went_wrong for outcome in report.outcomes))


class Complete(Runs):
    examples = ("gatedeck complete SHOP/models", 'gatedeck complete fix-typo --verify "make test"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        add_verify(parser)
        Runs.arguments(parser)

    def run(self) -> int:
        from ...domain.actions.completing import complete

        with Progress(self.terminal.err) as progress:
            record, board, outcomes = complete(
                self.workspace,
                self.args.target,
                verify=self.args.verify,
                actor=self.actor(),
                options=self.options(progress),
            )
        self.show(outcomes, board, completed=record and record.subject, outcome=record and record.data["outcome"])
        if self.terminal.as_json:
            return exit_code(board)
        if board.missions[0].state == CLOSED:
            self.out.line(f"{board.missions[0].id} was closed already: {board.missions[0].reason}. Nothing was run.")
        elif record:
            outcome = (record.data["outcome"], GOOD if record.data["outcome"] == "verified" else WARN)
            self.out.line(
                f"Completed {record.subject}: ", outcome, f", {counted(len(record.data['changes']), 'file')} changed."
            )
        return exit_code(board)
