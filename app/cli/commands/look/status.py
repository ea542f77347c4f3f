"""The `status` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.board_options import add_target, warn_of_other_worktrees
from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_status


class Status(Command):
    examples = ("gatedeck status", "gatedeck status routes --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        add_target(parser)
        parser.add_argument("--line", action="store_true", help="one line on every worktree, for tmux's status bar")

    def run(self) -> int:
        if self.args.line:
            from gatedeck.app.cli.status_line import status_line

            self.out.line(status_line(self.workspace))
            return 0
        board = self.workspace.board(self.args.target, shared=self.args.shared, with_conflicts=True)
        if self.terminal.as_json:
            self.terminal.json(board.as_json())
        else:
            print_status(self.out, board)
        warn_of_other_worktrees(self, board)
        return 2 if board.errors else 0
