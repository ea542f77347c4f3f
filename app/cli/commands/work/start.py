"""The `start` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api
from gatedeck.domain.text import shell_word
from gatedeck.widgets.symbols import BUSY


class Start(Command):
    examples = ("gatedeck start SHOP/models --as worker-1", 'gatedeck start fix-typo --scope "Fix the receipt"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        add_holder(parser)
        parser.add_argument("--scope", metavar="TEXT", help="begin a direct change of this name, which needs no file")
        parser.add_argument("--take-over", action="store_true", help="take it from whoever holds it")

    def run(self) -> int:
        args = self.args
        if args.scope is None:
            claim = api.start(self.workspace, args.target, actor=self.actor(), take_over=args.take_over)
        else:
            claim = api.start_direct(self.workspace, args.target or "", args.scope, actor=self.actor())
        next_command = f"gatedeck complete {shell_word(claim.subject)}"
        if args.scope:
            next_command += " --verify COMMAND"
        self.terminal.result(
            {"claimed": claim.subject, "holder": claim.holder, "record": claim.id},
            f"Started {claim.subject} as {claim.holder}. When it is done: ",
            (next_command, BUSY),
        )
        return 0
