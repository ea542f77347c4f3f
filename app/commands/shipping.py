"""`isolate`, `finish` and `verify`."""

import os
from argparse import ArgumentParser

from ...domain.actor import PROMPT
from ...domain.words import shell_word, some
from ...widgets.marks import BUSY, WARN
from ..board_text import exit_code
from ..progress_text import Progress
from . import Command, add_confirmation, add_holder
from .ci import add_ci_options, serve_ci
from .running import Runs, add_verify, read_shard


class Isolate(Command):
    examples = ("gatedeck isolate gift-notes", "gatedeck isolate SHOP/routes --worktree")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--branch", default="", metavar="NAME", help="default: the target's id")
        parser.add_argument("--worktree", action="store_true", help="in a new folder beside this checkout")
        parser.add_argument("--path", metavar="DIR", help="in a worktree in this folder")
        add_holder(parser)

    def run(self) -> int:
        from ...domain.actions.isolating import isolate

        args = self.args
        folder = os.path.join(args.directory, args.path) if args.path else "" if args.worktree else None
        made = isolate(self.workspace, args.target, branch=args.branch, worktree=folder, actor=self.actor())
        going = ("; next: ", (f"cd {shell_word(made.root)}", BUSY)) if folder is not None else (".",)
        self.terminal.result(
            {"id": made.subject, "branch": made.branch, "root": made.root},
            f"{made.subject} is on the branch {made.branch}",
            *going,
        )
        if made.left_behind:
            self.terminal.err.line((f"These uncommitted edits stay here: {some(made.left_behind, 5)}", WARN))
        return 0


class Finish(Runs):
    examples = ("gatedeck finish gift-notes", "gatedeck finish SHOP/routes --into release --keep")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--into", default="", metavar="BRANCH", help="default: where it was isolated from")
        parser.add_argument("--keep", action="store_true", help="keep the branch and its worktree")
        add_verify(parser)
        add_confirmation(parser, "as a human, merge it with its accepted risks")
        Runs.arguments(parser)

    def run(self) -> int:
        from ...domain.actions.finishing import Finish as Finished
        from ...domain.actions.finishing import RiskError, finish

        def attempt(channel: str, with_risks: bool) -> Finished:
            with Progress(self.terminal.err) as progress:
                choices = {key: getattr(self.args, key) for key in ("into", "verify", "keep")}
                return finish(
                    self.workspace,
                    self.args.target,
                    with_risks=with_risks,
                    actor=self.actor(channel),
                    options=self.options(progress),
                    **choices,
                )

        try:
            done = attempt("command", self.args.confirm)
        except RiskError as risk:
            if not self.terminal.can_ask:
                raise
            self.terminal.confirm(f"{str(risk).partition(';')[0]}. Finish it all the same?")
            done = attempt(PROMPT, True)
        self.show(done.outcomes, done.board, finished=bool(done.summary), merge=done.merge or None)
        if not self.terminal.as_json:
            self.out.line(done.summary or "Nothing is merged.")
        return exit_code(done.board)


class Verify(Runs):
    examples = (
        "gatedeck verify --base origin/main",
        "gatedeck verify --base origin/main --cold --shard 1/2 --junit /tmp/gates.xml",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "targets", nargs="*", metavar="TARGET", help="default: every mission that is open at the base, or new"
        )
        parser.add_argument(
            "--base", required=True, metavar="REF", help="the branch that this one is to be merged into"
        )
        parser.add_argument("--cold", action="store_true", help="judge HEAD in a clean checkout")
        parser.add_argument("--strict", action="store_true", help="count accepted risks and flaky gates as unmet")
        parser.add_argument("--shard", type=read_shard, metavar="I/N", help="run this share of the commands")
        add_ci_options(parser)
        Runs.arguments(parser)

    def run(self) -> int:
        from ...domain.actions.verifying import verify

        args = self.args
        with Progress(self.terminal.err) as progress:
            options = self.options(progress)._replace(shard=args.shard)
            board, outcomes, signed = verify(
                self.workspace,
                args.base,
                *args.targets,
                cold=args.cold,
                strict=args.strict,
                actor=self.actor(),
                options=options,
            )
        if not signed:
            self.terminal.err.line(
                (f"{args.base} lists no `reviewers`, so human decisions are taken on their word.", WARN)
            )
        self.show(outcomes, board, signed=signed)
        serve_ci(self, board)
        return exit_code(board)
