"""The `record` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api
from gatedeck.domain.text import pluralize


class Record(Command):
    examples = ('gatedeck record "Receipts must show the tax"', 'gatedeck record "Drop the old API" --breaking')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("intent", help="why the contract or the project changed")
        parser.add_argument("--decision", default="", metavar="TEXT", help="what was decided")
        parser.add_argument("--type", dest="change_type", default="", help="such as fix or enhancement")
        parser.add_argument("--breaking", action="store_true", help="as it is anyway when a criterion is removed")
        parser.add_argument("--version", default="", help="default: worked out from what changed")
        add_holder(parser)

    def run(self) -> int:
        choices = {key: getattr(self.args, key) for key in ("decision", "change_type", "breaking", "version")}
        entry = api.record(self.workspace, self.args.intent, actor=self.actor(), **choices)
        counts = [f"{len(texts)} {verb}" for verb, texts in entry["done_when_delta"].items() if texts]
        delta = ", ".join(counts) or "unchanged"
        commits = pluralize(len(entry["related_commits"]), "commit")
        self.terminal.result(
            entry, f"Recorded {entry['change_id']} as {entry['semantic_version']}, with {commits}; criteria: {delta}."
        )
        return 0
