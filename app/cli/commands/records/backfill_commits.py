"""The `backfill-commits` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api
from gatedeck.domain.text import join_first, pluralize
from gatedeck.widgets.symbols import DIM, GOOD


class BackfillCommits(Command):
    examples = ("gatedeck backfill-commits", "gatedeck backfill-commits --apply")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--apply", action="store_true", help="write those that are sure")

    def run(self) -> int:
        proposals = api.backfill_commits(self.workspace, apply=self.args.apply)
        entries = [
            {"change_id": p.change_id, "status": p.status, "candidates": [c.short for c in p.candidates]}
            for p in proposals
        ]
        if not self.terminal.as_json:
            rows = []
            for proposal in proposals:
                tone = GOOD if proposal.status == api.SURE_MATCH else DIM
                candidates = [f"{commit.short} {commit.subject[:40]}" for commit in proposal.candidates]
                rows.append((proposal.change_id, (proposal.status, tone), join_first(candidates, 2)))
            self.out.table(rows, indent="")
        sure = pluralize(sum(proposal.status == api.SURE_MATCH for proposal in proposals), "entry", "entries")
        self.terminal.result(
            {"applied": self.args.apply, "entries": entries},
            f"Filled {sure}." if self.args.apply else f"--apply would fill {sure}.",
        )
        return 0
