"""The `baseline` command."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api
from gatedeck.domain.model.metrics import number, read_number
from gatedeck.domain.model.records import BASELINE


def _named_value(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if not name or (parsed := read_number(value)) is None:
        raise ArgumentTypeError("write it as NAME=NUMBER")
    return name, parsed


class Baseline(Command):
    examples = ("gatedeck baseline SHOP", "gatedeck baseline MF-014-D --value test_coverage=62")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, sub-mission or metric")
        parser.add_argument(
            "--value",
            action="append",
            default=[],
            type=_named_value,
            metavar="NAME=NUMBER",
            help="for a metric that nothing measures",
        )
        parser.add_argument("--reset", action="store_true", help="take it again; the history shows that")
        add_holder(parser)

    def run(self) -> int:

        args = self.args
        taken = api.baseline(self.workspace, args.target, values=dict(args.value), reset=args.reset, actor=self.actor())
        lines = []
        values = {}
        for record in taken:
            data = record.data_of(BASELINE)
            values[record.subject] = data["value"]
            line = f"{record.subject}: {number(data['value'])}"
            if data["self_reported"]:
                line += " (self-reported)"
            lines.append(line)
        self.terminal.result({"baseline": values}, "\n".join(lines))
        return 0
