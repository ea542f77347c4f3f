"""The `prune` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api
from gatedeck.domain.text import pluralize


class Prune(Command):
    examples = ("gatedeck prune --dry-run", "gatedeck prune --days 3")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        age = f"the age from which a log is old; default: {api.DEFAULT_LOG_DAYS}"
        parser.add_argument("--days", type=float, default=api.DEFAULT_LOG_DAYS, metavar="N", help=age)
        parser.add_argument("--dry-run", action="store_true", help="say what would go, and remove nothing")

    def run(self) -> int:
        runs, others = api.prune(self.workspace, days=self.args.days, dry_run=self.args.dry_run)
        count = len({path.rpartition("/")[2] for path in runs})
        old = pluralize(len(others), "old log or note", "old logs and notes")
        verb = "It would remove" if self.args.dry_run else "Removed"
        self.terminal.result(
            {"removed": not self.args.dry_run, "runs": runs, "others": others},
            f"{verb} {pluralize(count, 'superseded run')} and {old}.",
        )
        return 0
