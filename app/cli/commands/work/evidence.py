"""The `evidence` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError

from gatedeck.app.cli.command import add_confirmation, add_holder
from gatedeck.app.cli.decision_command import DecisionCommand
from gatedeck.domain import api
from gatedeck.domain.model.metrics import read_number


def _value(text: str) -> float:
    if (value := read_number(text)) is None:
        raise ArgumentTypeError("it must be a number, true or false")
    return value


class Evidence(DecisionCommand):
    examples = (
        'gatedeck evidence layering --text "No route imports the database; I searched for `db`"',
        'gatedeck evidence layout --text "Readable at 320 px" --asset /tmp/cart.png',
        "gatedeck evidence MF-014-D/test_coverage --value 91",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("gate")
        parser.add_argument("--text", default="", metavar="T", help="what was looked at, and what was found")
        parser.add_argument(
            "--asset", action="append", default=[], metavar="FILE", help="attach a file; it is committed"
        )
        parser.add_argument("--fail", action="store_true", help="the answer is no")
        parser.add_argument("--value", type=_value, metavar="N", help="for a metric that nothing measures")
        parser.add_argument("--adopt", action="store_true", help="as a human, vouch for another tool's pass")
        add_confirmation(parser)
        add_holder(parser)

    def run(self) -> int:
        args = self.args
        name = args.gate
        actor = self.actor()
        seen = None
        if not actor.is_human and self.terminal.can_ask:
            evaluation = self.workspace.evaluate()
            gate = evaluation.gate(name)
            if api.is_for_a_human(gate, args.adopt):
                actor, seen = self.confirmed(evaluation, gate, f"Record this as your own judgment of {gate.id}?")
        assets = [os.path.join(args.directory, path) for path in args.asset]
        record = api.give_evidence(
            self.workspace,
            name,
            text=args.text,
            assets=assets,
            fail=args.fail,
            adopt=args.adopt,
            value=args.value,
            actor=actor,
            seen=seen,
        )
        return self.show(record) or int(record.failed and not args.fail)
