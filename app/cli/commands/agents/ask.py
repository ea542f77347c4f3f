"""The `ask` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.app.notify import notify_in_background
from gatedeck.domain import api


class Ask(Command):
    examples = (
        'gatedeck ask --allow src/db.py "The route needs a new query."',
        'gatedeck ask "Should tokens expire?" --wait 90',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("question", nargs="?", default="", help="with --allow: why")
        parser.add_argument(
            "--allow", action="append", default=[], metavar="PATH", help="ask to change this file or folder"
        )
        parser.add_argument("--wait", type=float, default=0, metavar="SECONDS", help="for the answer, and print it")
        add_holder(parser)

    def run(self) -> int:
        args = self.args
        paths = [os.path.join(os.path.abspath(args.directory), path) for path in args.allow]
        asked = api.ask(self.workspace, args.question, allow=paths, actor=self.actor())
        notify_in_background(self.workspace.root)
        asked = api.wait_for_answer(self.workspace, asked, args.wait)
        message = "Your human has the question. You may stop now; the answer will reach you."
        if asked.answer:
            message = asked.reply
        self.terminal.result({"id": asked.id, "answer": asked.answer or None}, message)
        return 0
