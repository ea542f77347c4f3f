"""The `approve` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.decision_command import DecisionCommand
from gatedeck.domain import api


class Approve(DecisionCommand):
    examples = ("gatedeck approve SHOP", 'gatedeck approve SHOP --reason "The fences are right" --confirm')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, for its plan; or a judgment")
        parser.add_argument("--base", metavar="REF", help="approve what `verify --base REF` finds changed")
        DecisionCommand.arguments(parser)

    def run(self) -> int:
        self.apply_base_option()
        evaluation = self.workspace.evaluate()
        gate = api.decided_gate(evaluation, self.args.target)
        actor, seen = self.confirmed(evaluation, gate, f"Approve {gate.id}?")
        return self.show(api.approve(self.workspace, self.args.target, reason=self.args.reason, actor=actor, seen=seen))
