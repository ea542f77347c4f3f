"""The `pause` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.decision_command import HumanCommand
from gatedeck.domain import api

PAUSED = "The supervisor is paused: no agent is sent back or refused. `gatedeck pause --off` ends that."


class Pause(HumanCommand):
    examples = ("gatedeck pause", "gatedeck pause --off")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--off", action="store_true", help="supervise again")

    def run(self) -> int:
        if self.args.off:
            api.pause(self.workspace, on=False)
            self.terminal.result({"paused": False}, "Agents are supervised again.")
        else:
            api.pause(self.workspace, on=True, actor=self.human("Pause, as a human?"))
            self.terminal.result({"paused": True}, PAUSED)
        return 0
