"""The `reject` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.decision_command import DecisionCommand
from gatedeck.domain import api


class Reject(DecisionCommand):
    examples = ('gatedeck reject SHOP --reason "The tests must cover prices"',)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, for its plan; a judgment; or an accepted risk's gate")
        DecisionCommand.arguments(parser)

    def run(self) -> int:
        evaluation = self.workspace.evaluate()
        gate = api.decided_gate(evaluation, self.args.target)
        actor, seen = self.confirmed(evaluation, gate, f"Reject {gate.id}?")
        return self.show(api.reject(self.workspace, self.args.target, reason=self.reason(), actor=actor, seen=seen))
