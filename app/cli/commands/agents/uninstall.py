"""The `uninstall` command."""

from __future__ import annotations

import os
import shutil
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_sections
from gatedeck.domain import api
from gatedeck.domain.model.views import DIFF, Section
from gatedeck.domain.text import pluralize
from gatedeck.widgets.symbols import WARN


class Uninstall(Command):
    examples: tuple[str, ...] = ("gatedeck uninstall claude",)
    removes = True

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        targets = api.install_targets()
        parser.add_argument("agent", type=str.lower, choices=targets, metavar="AGENT", help=", ".join(targets))
        parser.add_argument("--user", action="store_true", help="in your home folder, for every project")
        parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
        parser.add_argument("--confirm", action="store_true", help="do not ask first")

    def _section(self, edit: api.FileEdit) -> Section:
        name = edit.path.removeprefix(f"{self.workspace.root}/")
        if os.path.basename(name) == "SKILL.md":
            return Section(name, "- a skill" if self.removes else "+ a skill", DIFF)
        return Section(name, edit.diff, DIFF)

    def run(self) -> int:
        args = self.args
        choices = {"remove": self.removes, "for_user": args.user, "staged": getattr(args, "staged", False)}
        plan = api.plan_installation(self.workspace, args.agent, **choices)
        if not self.terminal.as_json and plan.edits:
            print_sections(self.out, [self._section(edit) for edit in plan.edits])
            self.out.line()
        if plan.edits and not args.dry_run:
            if self.terminal.can_ask and not args.confirm:
                self.terminal.confirm("Make these changes?")
            api.install(plan)
        if not plan.edits:
            summary = "There is nothing to change."
        elif args.dry_run:
            summary = f"It would change {pluralize(len(plan.edits), 'file')}."
        else:
            summary = f"Changed {pluralize(len(plan.edits), 'file')}."
        shown = {"written": not args.dry_run, "files": {edit.path: edit.diff for edit in plan.edits}}
        self.terminal.result(shown, summary)
        if args.agent in api.vendors_with_hooks() and not self.removes:
            self._advise()
        return 0

    def _advise(self) -> None:
        notes = [api.vendor_named(self.args.agent).install_advice]
        if not self.args.user:
            notes.append("Commit these files, so that each worktree has them.")
            if not shutil.which("gatedeck"):
                notes.append("The hooks do nothing until `gatedeck` is on the PATH.")
        for note in filter(None, notes):
            self.terminal.err.line((note, WARN))
