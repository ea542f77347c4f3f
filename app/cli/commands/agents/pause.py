"""The `pause` command."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING

from gatedeck.app.cli.decision_command import HumanCommand
from gatedeck.domain import api

if TYPE_CHECKING:
    pass

PAUSED = "The supervisor is paused: no agent is held or refused. `gatedeck pause --off` ends that."


class Pause(HumanCommand):
    examples = ("gatedeck pause", "gatedeck pause --off")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--off", action="store_true", help="supervise again")

    def run(self) -> int:
        on = not self.args.off
        api.pause(self.workspace, on, actor=self.human("Pause, as a human?") if on else None)
        self.terminal.result({"paused": on}, PAUSED if on else "Agents are supervised again.")
        return 0
