"""The `ask` command."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api

if TYPE_CHECKING:
    pass


class Ask(Command):
    examples = (
        'gatedeck ask "May the fence take in src/db.py? The route needs a new query."',
        'gatedeck ask "Which?" --wait 90',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("question")
        parser.add_argument("--wait", type=float, default=0, metavar="SECONDS", help="for the answer, and print it")
        add_holder(parser)

    def run(self) -> int:
        asked = api.ask(self.workspace, self.args.question, wait=self.args.wait, actor=self.actor())
        waiting = "Your human has the question. You may stop now; the answer comes at a later hook."
        self.terminal.result({"id": asked.id, "answer": asked.answer or None}, asked.reply if asked.answer else waiting)
        return 0
