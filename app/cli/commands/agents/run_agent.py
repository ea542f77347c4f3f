"""The `run-agent` command, which `launch` starts in a tmux window or in the background."""

from __future__ import annotations

import signal
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.notify import notify_in_background
from gatedeck.domain import api


class RunAgent(Command):
    examples = ("gatedeck run-agent",)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--environment", default="", metavar="FILE", help="the agent's variables, as JSON")

    def run(self) -> int:
        runner = api.AgentRunner(self.workspace)
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, lambda *_: runner.stop())
        # Ctrl-C in the window is for the agent. Unlike ignoring it, a handler is not inherited.
        signal.signal(signal.SIGINT, lambda *_: None)
        runner.run(self.args.environment)
        notify_in_background(self.workspace.root)
        return 0
