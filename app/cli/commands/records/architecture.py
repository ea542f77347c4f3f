"""The `architecture` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api
from gatedeck.widgets.symbols import diff_tone


class Architecture(Command):
    examples = ("gatedeck architecture", "gatedeck architecture --write", "gatedeck architecture --diff main")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--write", action="store_true", help="make it the registry, if there is none")
        choice.add_argument("--diff", metavar="REF", help="how modules, imports and exports differ from REF's")

    def run(self) -> int:
        if self.args.diff:
            changes = api.architecture_changes(self.workspace, self.args.diff)
            lines = [(f"{line}\n", diff_tone(line)) for line in changes]
            self.terminal.result({"changes": changes}, *lines, f"Differences: {len(changes)}.")
        else:
            draft = api.architecture(self.workspace, write=self.args.write)
            message = f"Drafted {draft.file}" if self.args.write else draft.text.rstrip()
            self.terminal.result(draft.as_json(), message)
        return 0
