"""The `schema` command."""

import json
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command


class Schema(Command):
    examples = ("gatedeck schema > .mission/mission.schema.json", "gatedeck schema musts")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("format", nargs="?", default="mission", choices=("mission", "musts", "record"))

    def run(self) -> int:
        from gatedeck.domain.sources.json_schema import json_schema

        self.out.line(json.dumps(json_schema(self.args.format), indent=2))
        return 0
