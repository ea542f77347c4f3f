"""The `isolate` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import run_options
from gatedeck.app.cli.terminal import Printer
from gatedeck.domain import api
from gatedeck.domain.model.definitions import PROJECT
from gatedeck.domain.text import join_first, shell_word
from gatedeck.widgets.symbols import BUSY, DIM, WARN


def print_preparation(err: Printer, made: api.Isolation) -> None:
    if made.copied:
        err.line((f"Copied {join_first(made.copied, 5)}", DIM))
    if made.missing_submodules:
        missing = join_first(made.missing_submodules, 5)
        err.line((f"These submodules could not be fetched, and are empty: {missing}", WARN))
    if made.left_behind:
        err.line((f"These uncommitted edits stay here: {join_first(made.left_behind, 5)}", WARN))


class Isolate(Command):
    examples = ("gatedeck isolate gift-notes", "gatedeck isolate SHOP/routes --worktree")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission; with none open, a name for the work")
        parser.add_argument("--branch", default="", metavar="NAME", help="default: the target's id")
        parser.add_argument("--worktree", action="store_true", help="in a new folder beside this checkout")
        parser.add_argument("--path", metavar="DIR", help="in a worktree in this folder")
        add_holder(parser)

    def run(self) -> int:

        args = self.args
        # None asks for no worktree, and "" for one in the default place.
        folder = None
        if args.path:
            folder = os.path.join(args.directory, args.path)
        elif args.worktree:
            folder = ""
        with RunProgress(self.terminal.err) as progress:
            options = run_options(progress)
            made = api.isolate(
                self.workspace, args.target, branch=args.branch, worktree=folder, actor=self.actor(), options=options
            )
        ending: list[str | tuple[str, str]] = ["."]
        if folder is not None:
            ending = ["; next: ", (f"cd {shell_word(made.root)}", BUSY)]
        self.terminal.result(
            {"id": made.subject, "branch": made.branch, "root": made.root},
            f"{'The work' if made.subject == PROJECT else made.subject} is on the branch {made.branch}",
            *ending,
        )
        print_preparation(self.terminal.err, made)
        return 0
