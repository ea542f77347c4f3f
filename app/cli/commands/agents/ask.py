"""The `ask` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api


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
        if asked.answer:
            message = asked.reply
        else:
            message = "Your human has the question. You may stop now; the answer comes at a later hook."
        self.terminal.result({"id": asked.id, "answer": asked.answer or None}, message)
        return 0
