"""The `hook` command. If it fails, the error boundary in `main.py` lets the agent go on."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.hooks.main import AGENT_EVENTS, answer
from gatedeck.domain import api

EVENTS = (*AGENT_EVENTS, "commit")


class Hook(Command):
    examples = ("gatedeck hook stop < event.json", "gatedeck hook commit  # as git's pre-commit hook")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("event", choices=EVENTS, metavar="EVENT", help=", ".join(EVENTS))
        parser.add_argument("--agent", default="", help="whose hook it is, where the payload does not tell")
        parser.add_argument("--pid", default="", help="the agent's process, by which it is known to be gone")

    def run(self) -> int:
        args = self.args
        if args.event == "commit":
            return self._before_commit()
        return answer(args.event, args.agent, args.pid, args.directory, args.began)

    def _before_commit(self) -> int:
        objections = api.check_commit(self.workspace)
        for objection in objections:
            self.terminal.err.line(f"gatedeck: {objection}")
        return 1 if objections else 0
