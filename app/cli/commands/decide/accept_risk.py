"""The `accept-risk` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.decision_command import DecisionCommand
from gatedeck.domain import api
from gatedeck.domain.text import read_day, shell_word


class AcceptRisk(DecisionCommand):
    examples = ('gatedeck accept-risk SHOP/tests --reason "The sandbox is down" --until 2030-01-31',)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("gate")
        parser.add_argument("--until", type=read_day, metavar="DATE", help="for any content, through this day")
        parser.add_argument("--base", metavar="REF", help="accept what `verify --base REF` finds out of bounds")
        DecisionCommand.arguments(parser)

    def run(self) -> int:
        self.apply_base_option()
        evaluation = self.workspace.evaluate()
        until = self.args.until
        gate = evaluation.gate(self.args.gate)
        span = f"through {until}" if until else "for today's content"
        actor, seen = self.confirmed(evaluation, gate, f"Let work go on despite {gate.id}, {span}?")
        self.show(api.accept_risk(self.workspace, gate.id, reason=self.reason(), until=until, actor=actor, seen=seen))
        title = f"Accept the risk of {gate.id}"
        self.terminal.err.line(
            f"To draft a decision record of it: gatedeck decide {shell_word(title)} --gate {shell_word(gate.id)}"
        )
        return 0
