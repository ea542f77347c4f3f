"""The `answer` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.decision_command import HumanCommand
from gatedeck.domain import api


class Answer(HumanCommand):
    examples = ('gatedeck answer "Yes, and add a test for it"', 'gatedeck answer --to 3fa9c1 "No"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("text")
        parser.add_argument("--to", default="", metavar="ID", help="the question, as `agents` lists it")

    def run(self) -> int:
        answered = api.answer(self.workspace, self.args.text, self.args.to, actor=self.human("Answer, as a human?"))
        self.terminal.result({"id": answered.id}, f"Answered. {answered.by} hears it at its next hook.")
        return 0
