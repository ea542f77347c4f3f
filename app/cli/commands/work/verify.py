"""The `verify` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.ci_options import add_ci_options, serve_ci
from gatedeck.app.cli.render import exit_code
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import RunningCommand, read_shard
from gatedeck.domain import api
from gatedeck.widgets.symbols import WARN


class Verify(RunningCommand):
    examples = (
        "gatedeck verify --base origin/main",
        "gatedeck verify --base origin/main --cold --shard 1/2 --junit /tmp/gates.xml",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "targets", nargs="*", metavar="TARGET", help="default: every mission that is open at the base, or new"
        )
        parser.add_argument(
            "--base", required=True, metavar="REF", help="the branch that this one is to be merged into"
        )
        parser.add_argument("--cold", action="store_true", help="judge HEAD in a clean checkout")
        parser.add_argument("--strict", action="store_true", help="count accepted risks and flaky gates as unmet")
        parser.add_argument("--shard", type=read_shard, metavar="I/N", help="run this share of the commands")
        add_ci_options(parser)
        RunningCommand.arguments(parser)

    def run(self) -> int:

        args = self.args
        with RunProgress(self.terminal.err) as progress:
            options = self.options(progress)._replace(shard=args.shard)
            board, outcomes, signed = api.verify(
                self.workspace,
                args.base,
                *args.targets,
                cold=args.cold,
                strict=args.strict,
                actor=self.actor(),
                options=options,
            )
        if not signed:
            self.terminal.err.line(
                (f"{args.base} lists no `reviewers`, so human decisions are taken on their word.", WARN)
            )
        self.show(outcomes, board, signed=signed)
        serve_ci(self, board)
        return exit_code(board)
