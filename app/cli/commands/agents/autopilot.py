"""The `autopilot` command."""

from __future__ import annotations

import math
import signal
import time
from argparse import ArgumentParser, ArgumentTypeError
from threading import Event

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.launch_options import add_launch_options, launch_settings
from gatedeck.app.cli.render import state_span
from gatedeck.app.cli.running_command import positive_integer
from gatedeck.app.cli.terminal import Printer
from gatedeck.app.notify import notify_in_background
from gatedeck.domain import api
from gatedeck.domain.model.launching.autopilot import NEEDS_YOU, WAITING, Limits, PartReport, Summary
from gatedeck.domain.text import join_first, shell_word
from gatedeck.widgets.symbols import BOLD, BUSY, DIM, WARN

_LIMITS = Limits()


def _positive_number(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError("it must be a number above 0")


def _headline(summary: Summary) -> str:
    if summary.is_merged:
        return f"{summary.mission} is done, and merged into {summary.target}."
    if summary.is_done:
        return f"{summary.mission} is done on the branch {summary.branch}. {summary.target} has not moved."
    return f"{summary.mission} is not done: {summary.progress} on {summary.branch}. {summary.target} has not moved."


def print_summary(out: Printer, summary: Summary) -> None:
    out.line((_headline(summary), BOLD))
    for part in summary.parts:
        is_eventful = part.state == NEEDS_YOU or part.setbacks or part.remarks or part.cost
        if part.id == summary.mission and not is_eventful:
            continue
        cost = f"  ${part.cost:.2f}" if part.cost else ""
        out.line("  ", state_span(part.state), f"  {part.id}", (cost, DIM), f"  {part.note}")
        for setback in part.setbacks:
            out.line((f"      sent back: {setback}", DIM))
        for remark in part.remarks:
            out.line((f"      {remark}", WARN))
    if summary.cost:
        out.line(f"The agents reported ${summary.cost:.2f} in all.")
    name = shell_word(summary.mission)
    if not summary.is_done:
        out.line("next: see what needs you in ", ("gatedeck", BUSY), ", then ", (f"gatedeck autopilot {name}", BUSY))
    elif summary.pull_request:
        out.line("next: review ", (summary.pull_request, BUSY))
    elif not summary.is_merged:
        out.line("next: ", (f"gatedeck finish {name}", BUSY))


class Autopilot(Command):
    examples = (
        "gatedeck autopilot SHOP -j 3",
        "gatedeck autopilot --no-ui --permissions edits --max-cost 20 --merge",
        "gatedeck autopilot --stop",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("mission", nargs="?")
        add(
            "-j",
            "--jobs",
            type=positive_integer,
            default=_LIMITS.jobs,
            metavar="N",
            help="agents at once; default: %(default)s",
        )
        add("--merge", action="store_true", help="merge the finished mission into its target")
        add(
            "--attempts",
            type=positive_integer,
            default=_LIMITS.attempts,
            metavar="N",
            help="for each part; default: %(default)s",
        )
        add(
            "--timeout",
            type=_positive_number,
            default=_LIMITS.minutes,
            metavar="MINUTES",
            help="for each attempt; default: %(default)s",
        )
        add(
            "--max-cost", type=_positive_number, metavar="USD", help="for the mission, as its headless agents report it"
        )
        add_launch_options(parser)
        add("--wait", action="store_true", help="wait for a human's decisions; the default at a terminal")
        add("--stop", action="store_true", help="stop the autopilot that is running, and its headless agents")

    def _tell(self, report: PartReport) -> None:
        if report.state != WAITING:
            moment = (time.strftime("%H:%M  "), DIM)
            self.terminal.err.line(moment, state_span(report.state), f"  {report.id}  ", (report.note, DIM))
            self.terminal.err.stream.flush()
        if report.state == NEEDS_YOU:
            notify_in_background(self._main_root)

    def run(self) -> int:
        args = self.args
        if args.stop:
            stopped = api.stop_autopilot(self.workspace, args.mission)
            self.terminal.result({"stopped": stopped}, f"Stopped the autopilot of {join_first(stopped)}.")
            return 0
        cancel = Event()
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, lambda *_: cancel.set())
        # Its own worktree may be gone by the end.
        self._main_root = api.main_root(self.workspace)
        has_windows = bool(api.current_location().socket) and not (args.headless or args.no_ui or args.max_cost)
        summary = api.autopilot(
            self.workspace,
            args.mission,
            settings=launch_settings(args)._replace(headless=not has_windows),
            limits=Limits(args.jobs, args.attempts, args.timeout, args.max_cost),
            merge=args.merge,
            wait_for_human=args.wait or self.terminal.can_ask,
            listener=self._tell,
            actor=self.actor(),
            options=api.RunOptions(cancel=cancel),
        )
        notify_in_background(self._main_root)
        if self.terminal.as_json:
            self.terminal.result(summary.as_json())
        else:
            print_summary(self.out, summary)
        return 0 if summary.is_done else 1
