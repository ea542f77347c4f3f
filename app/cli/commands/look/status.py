"""The `status` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.board_options import add_target, warn_of_other_worktrees
from gatedeck.app.cli.command import Command, add_all
from gatedeck.app.cli.render import print_status
from gatedeck.domain.errors import GatedeckError


class Status(Command):
    examples = ("gatedeck status", "gatedeck status routes --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        add_target(parser)
        parser.add_argument("--line", action="store_true", help="one line on every worktree, for tmux's status bar")
        add_all(parser)

    def _run_for_all(self) -> int:
        from gatedeck.app.cli.commands.agents.agents import Agents
        from gatedeck.app.cli.status_line import status_line_of_all

        if self.args.target:
            raise GatedeckError("--all is about every repository, so it takes no target")
        if not self.args.line:
            return Agents(self.args, self.terminal).run()
        self.out.line(status_line_of_all(self.workspaces))
        return 0

    def run(self) -> int:
        if self.args.all:
            return self._run_for_all()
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
