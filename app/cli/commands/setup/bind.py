"""The `bind` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class Bind(Command):
    examples = (
        "gatedeck bind npm-test-passes  # takes the suggested command",
        'gatedeck bind 2 --run "make test"',
        "gatedeck bind 0 --gate lint",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("criterion", help="its gate, its text, or its place in done_when, from 0")
        parser.add_argument("--run", default="", metavar="COMMAND", help="a command that decides it")
        parser.add_argument("--gate", default="", help="a gate that exists")
        parser.add_argument("--file", default="", metavar="PATH", help="a file that must exist")
        parser.add_argument("--contains", default="", metavar="TEXT", help="and what it must hold")
        parser.add_argument("--mission", help="needed for a place, if several are open")

    def run(self) -> int:

        choices = {key: getattr(self.args, key) for key in ("run", "gate", "file", "contains", "mission")}
        criterion = api.bind(self.workspace, self.args.criterion, **choices)
        self.terminal.result(criterion._asdict(), f"{criterion.gate} now decides: {criterion.text}")
        return 0
