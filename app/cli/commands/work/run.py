"""The `run` command."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import Any

from gatedeck.app.cli.ci_options import add_ci_options, serve_ci
from gatedeck.app.cli.render import exit_code
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import RunningCommand, read_shard
from gatedeck.domain import api


class Run(RunningCommand):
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
        RunningCommand.arguments(parser)

    def _once(self, **options: Any) -> api.RunReport:
        with RunProgress(self.terminal.err) as progress:
            return api.run(
                self.workspace,
                *self.args.targets,
                actor=self.actor(),
                options=self.options(progress)._replace(**options),
            )

    def _tell(self, report: api.RunReport) -> None:
        self.show(*report)
        serve_ci(self, report.board)
        self.out.stream.flush()

    def run(self) -> int:
        if self.args.watch:
            from gatedeck.app.cli.watch import keep_running

            keep_running(self.workspace, self._once, self._tell, self.terminal.err, force=self.args.force)
            return 0
        report = self._once(force=self.args.force, shard=self.args.shard)
        if not report.outcomes:
            self.terminal.err.line("Nothing to run.")
        self._tell(report)
        return exit_code(report.board) or int(any(outcome.went_wrong for outcome in report.outcomes))
