"""The `answer` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import add_key
from gatedeck.app.cli.decision_command import HumanCommand
from gatedeck.domain import api


class Answer(HumanCommand):
    examples = ('gatedeck answer "Yes, and add a test for it"', "gatedeck answer --to 3fa9c1 --grant")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("text", nargs="?", default="")
        parser.add_argument("--to", default="", metavar="ID", help="the question, as `agents` lists it")
        parser.add_argument("--grant", action="store_true", help="let it change the paths that it asks for")
        add_key(parser)

    def run(self) -> int:
        args, actor = self.args, self.human("Answer, as a human?")
        if args.grant:
            event = api.event_of(api.grant(self.workspace, args.to, reason=args.text, actor=actor))
            self.terminal.result(event.as_json(), event.summary)
            return 0
        answered = api.answer(self.workspace, args.text, args.to, actor=actor)
        ending = " No path is granted; --grant does that." if answered.paths else ""
        self.terminal.result({"id": answered.id}, f"Answered {answered.by}.{ending}")
        return 0
