"""The `context` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class Context(Command):
    examples = ("gatedeck context", "gatedeck context SHOP/routes --budget 2000")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="default: what is claimed in this checkout")
        parser.add_argument("--budget", type=int, metavar="CHARACTERS", help="default: just under 8,000")

    def run(self) -> int:
        found = api.context(self.workspace, self.args.target, budget=self.args.budget)
        self.terminal.result(found.as_json(), found.text)
        return self.report_errors(found.errors)
