"""The `finish` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import add_confirmation
from gatedeck.app.cli.render import exit_code
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import RunningCommand, add_verify
from gatedeck.domain import api
from gatedeck.domain.model.channels import PROMPT


class Finish(RunningCommand):
    examples = ("gatedeck finish gift-notes", "gatedeck finish SHOP/routes --into release --keep")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--into", default="", metavar="BRANCH", help="default: where it was isolated from")
        parser.add_argument("--keep", action="store_true", help="keep the branch and its worktree")
        add_verify(parser)
        add_confirmation(parser, "as a human, merge it with its accepted risks")
        RunningCommand.arguments(parser)

    def run(self) -> int:

        def attempt(channel: str, with_risks: bool) -> api.FinishResult:
            with RunProgress(self.terminal.err) as progress:
                choices = {key: getattr(self.args, key) for key in ("into", "verify", "keep")}
                return api.finish(
                    self.workspace,
                    self.args.target,
                    with_risks=with_risks,
                    actor=self.actor(channel),
                    options=self.options(progress),
                    **choices,
                )

        try:
            done = attempt("command", self.args.confirm)
        except api.RiskError as risk:
            if not self.terminal.can_ask:
                raise
            self.terminal.confirm(f"{risk.cause}. Finish it all the same?")
            done = attempt(PROMPT, True)
        self.show(done.outcomes, done.board, finished=bool(done.summary), merge=done.merge or None)
        if not self.terminal.as_json:
            self.out.line(done.summary or "Nothing is merged.")
        return exit_code(done.board)
