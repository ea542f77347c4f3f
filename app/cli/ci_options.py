"""What `check` and `run` offer to CI."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api
from gatedeck.domain.model.board import Board


def add_ci_options(parser: ArgumentParser) -> None:
    parser.add_argument("--junit", metavar="FILE", help="also write the gates as JUnit XML")


def serve_ci(command: Command, board: Board) -> None:
    if command.args.junit:
        api.write_junit(command.workspace, board, os.path.join(command.args.directory, command.args.junit))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        printer = command.terminal.err if command.terminal.as_json else command.out
        for line in api.github_annotations(board, command.workspace.git.layout.prefix if board.gates else ""):
            printer.line(line)
