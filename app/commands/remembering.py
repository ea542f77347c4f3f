"""`record`, `snapshot` and `backfill-commits`."""

from argparse import ArgumentParser

from ...domain.words import counted, some
from ...widgets.marks import DIM, GOOD
from . import Command, add_holder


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
        from ...domain.actions.chronicling import record

        choices = {key: getattr(self.args, key) for key in ("decision", "change_type", "breaking", "version")}
        entry = record(self.workspace, self.args.intent, actor=self.actor(), **choices)
        delta = (
            ", ".join(f"{len(texts)} {verb}" for verb, texts in entry["done_when_delta"].items() if texts)
            or "unchanged"
        )
        commits = counted(len(entry["related_commits"]), "commit")
        self.terminal.result(
            entry, f"Recorded {entry['change_id']} as {entry['semantic_version']}, with {commits}; criteria: {delta}."
        )
        return 0


class Snapshot(Command):
    examples = ("gatedeck snapshot",)

    def run(self) -> int:
        from ...domain.actions.chronicling import snapshot

        kept = snapshot(self.workspace)
        self.terminal.result(
            kept._asdict(), f"Kept as {kept.file}" if kept.is_new else f"{kept.file} has this content already."
        )
        return 0


class BackfillCommits(Command):
    examples = ("gatedeck backfill-commits", "gatedeck backfill-commits --apply")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--apply", action="store_true", help="write those that are sure")

    def run(self) -> int:
        from ...domain.actions.backfilling import SURE, backfill_commits

        proposals = backfill_commits(self.workspace, apply=self.args.apply)
        entries = [
            {"change_id": p.change_id, "status": p.status, "candidates": [c.short for c in p.candidates]}
            for p in proposals
        ]
        if not self.terminal.as_json:
            rows = [
                (
                    p.change_id,
                    (p.status, GOOD if p.status == SURE else DIM),
                    some([f"{c.short} {c.subject[:40]}" for c in p.candidates], 2),
                )
                for p in proposals
            ]
            self.out.table(rows, indent="")
        sure = counted(sum(proposal.status == SURE for proposal in proposals), "entry", "entries")
        self.terminal.result(
            {"applied": self.args.apply, "entries": entries},
            f"Filled {sure}." if self.args.apply else f"--apply would fill {sure}.",
        )
        return 0
