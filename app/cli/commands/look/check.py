"""The `check` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.board_options import add_target, warn_of_other_worktrees
from gatedeck.app.cli.ci_options import add_ci_options, serve_ci
from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import exit_code, print_unmet


class Check(Command):
    examples = ("gatedeck check", "gatedeck check SHOP/models", "gatedeck check --strict --shared  # in CI")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        add_target(parser)
        parser.add_argument("--strict", action="store_true", help="count accepted risks and flaky gates as unmet")
        parser.add_argument("--staged", action="store_true", help="judge what is about to be committed")
        add_ci_options(parser)

    def run(self) -> int:
        args = self.args
        board = self.workspace.board(args.target, strict=args.strict, shared=args.shared, staged=args.staged)
        if self.terminal.as_json:
            self.terminal.json(board.as_json())
        else:
            print_unmet(self.out, board)
        warn_of_other_worktrees(self, board)
        serve_ci(self, board)
        return exit_code(board)
