"""The `schema` command."""

from __future__ import annotations

import json
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class Schema(Command):
    examples = ("gatedeck schema > .mission/mission.schema.json", "gatedeck schema musts")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("format", nargs="?", default="mission", choices=("mission", "musts", "project", "record"))

    def run(self) -> int:

        self.out.line(json.dumps(api.json_schema(self.args.format), indent=2))
        return 0
