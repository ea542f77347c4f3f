"""The `clean` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class Clean(Command):
    examples = ("gatedeck clean", "gatedeck clean --dry-run")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only say what would be removed")

    def run(self) -> int:
        cleanups = api.clean(self.workspace, dry_run=self.args.dry_run)
        if self.terminal.as_json:
            self.terminal.json({"dry_run": self.args.dry_run, "branches": [one._asdict() for one in cleanups]})
            return 0
        for cleanup in cleanups:
            self.out.line(cleanup.describe(dry_run=self.args.dry_run))
        if not cleanups:
            self.out.line("No branch has work that has landed.")
        return 0
