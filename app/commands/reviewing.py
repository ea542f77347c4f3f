"""`review` and `sync`."""

import os
from argparse import ArgumentParser

from ...domain.board import HUMAN
from ...domain.exhibits import DIFF, Section
from ...domain.words import counted
from ...widgets.marks import WARN
from ..board_text import print_sections
from . import Command, add_confirmation, add_holder
from .deciding import Decision


class Review(Decision):
    examples = (
        'gatedeck review gift-notes --verdict pass --text "Read all 4 files" --as reviewer',
        'gatedeck review gift-notes --verdict fail --finding "overflow: a long note breaks the slip"',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--verdict", required=True, choices=("pass", "fail"))
        parser.add_argument("--text", "--reason", default="", metavar="T", help="what was read, and what was found")
        parser.add_argument(
            "--finding",
            "--issue",
            action="append",
            default=[],
            metavar="ID[: TEXT]",
            help="keep its id from one review to the next",
        )
        parser.add_argument("--asset", "--report", action="append", default=[], metavar="FILE", help="attach a file")
        parser.add_argument("--base", default="", metavar="REF", help="review everything since this commit as well")
        add_confirmation(parser, "as a human, review again after three failures of one finding")
        add_holder(parser)

    def run(self) -> int:
        from ...domain.actions.reviewing import review, review_status

        args, actor, seen = self.args, self.actor(), None
        if self.terminal.can_ask and not args.confirm:
            status = review_status(evaluation := self.workspace.evaluate(), args.target)
            if status.is_escalated or (status.gate.spec["by"] == HUMAN and not actor.is_human):
                actor, seen = self.confirmed(
                    evaluation, status.gate, f"Record this as your own review of {status.gate.owner}?"
                )
        record = review(
            self.workspace,
            args.target,
            passed=args.verdict == "pass",
            text=args.text,
            findings=args.finding,
            assets=[os.path.join(args.directory, path) for path in args.asset],
            base=args.base,
            adjudicate=args.confirm or seen is not None,
            actor=actor,
            seen=seen,
        )
        return self.show(record)


class Sync(Command):
    examples = ("gatedeck sync gift-notes --dry-run", "gatedeck sync gift-notes")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a change")
        parser.add_argument("--dry-run", "--preview", action="store_true", help="show the diff, and write nothing")
        parser.add_argument(
            "--drop-scenarios", action="store_true", help="let MODIFIED drop the scenarios that it omits"
        )
        parser.add_argument("--confirm", action="store_true", help="do not ask first")
        add_holder(parser)

    def run(self) -> int:
        from ...domain.actions.syncing import plan_sync, sync

        args, evaluation = self.args, self.workspace.evaluate()
        plan = plan_sync(evaluation, args.target)
        refusal = plan.refusal(args.drop_scenarios)
        if plan.diff and not self.terminal.as_json and (args.dry_run or not refusal):
            print_sections(self.out, [Section("The baselines change so", plan.diff, DIFF)])
        files = [publication.delta.baseline for publication in plan.publications]
        if args.dry_run:
            shown = {"published": [], "files": files, "diff": plan.diff, "faults": refusal.splitlines()}
            self.terminal.result(
                shown, refusal or f"Nothing is written; a sync would change {counted(len(files), 'file')}."
            )
            return int(bool(refusal))
        if files and not refusal and self.terminal.can_ask and not args.confirm:
            self.terminal.confirm("Publish this?")
        sync(self.workspace, args.target, drop_scenarios=args.drop_scenarios, actor=self.actor(), seen=plan.diff)
        self.terminal.result({"published": files, "diff": plan.diff}, f"Published {counted(len(files), 'baseline')}.")
        if still_open := sum(not task.done for task in evaluation.scene(plan.gate).mission.tasks):
            self.terminal.err.line((f"The change is not done: it has {counted(still_open, 'open task')}.", WARN))
        return 0
