"""What `status` and `check` share."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain.model.board import Board
from gatedeck.domain.text import shell_word
from gatedeck.widgets.symbols import WARN


def add_target(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", help="a mission, sub-mission or gate")
    parser.add_argument("--shared", action="store_true", help="judge as a fresh clone would")


def warn_of_other_worktrees(command: Command, board: Board) -> None:
    """A command judges this checkout, where work that is going on in another looks as if it were not begun."""
    if not command.args.target:
        return
    claims = [unit.claim for mission in board.missions for unit in mission.with_subs if unit.claim]
    away = [claim for claim in claims if claim.branch != board.branch]
    roots = {branch: root for root, branch in command.workspace.git.worktrees()} if away else {}
    for claim in away:
        if root := roots.get(claim.branch):
            there = f"gatedeck -C {shell_word(root)} {command.args.command} {shell_word(claim.subject)}"
            command.terminal.err.line(
                (f"{claim.subject} is claimed in another worktree; to judge it there: {there}", WARN)
            )
