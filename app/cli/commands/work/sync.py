"""The `sync` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.app.cli.render import print_sections
from gatedeck.domain import api
from gatedeck.domain.model.views import DIFF, Section
from gatedeck.domain.text import pluralize
from gatedeck.widgets.symbols import WARN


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

        args = self.args
        evaluation = self.workspace.evaluate()
        plan = api.plan_sync(evaluation, args.target)
        refusal = plan.refusal(args.drop_scenarios)
        if plan.diff and not self.terminal.as_json and (args.dry_run or not refusal):
            print_sections(self.out, [Section("The baselines change so", plan.diff, DIFF)])
        files = [publication.delta.baseline for publication in plan.publications]
        if args.dry_run:
            shown = {"published": [], "files": files, "diff": plan.diff, "faults": refusal.splitlines()}
            self.terminal.result(
                shown, refusal or f"Nothing is written; a sync would change {pluralize(len(files), 'file')}."
            )
            return 1 if refusal else 0
        if files and not refusal and self.terminal.can_ask and not args.confirm:
            self.terminal.confirm("Publish this?")
        api.sync(self.workspace, args.target, drop_scenarios=args.drop_scenarios, actor=self.actor(), seen=plan.diff)
        self.terminal.result({"published": files, "diff": plan.diff}, f"Published {pluralize(len(files), 'baseline')}.")
        if still_open := sum(not task.done for task in evaluation.context(plan.gate).mission.tasks):
            self.terminal.err.line((f"The change is not done: it has {pluralize(still_open, 'open task')}.", WARN))
        return 0
