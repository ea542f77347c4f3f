"""What `check` and `run` offer to CI."""

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain.model.board import FAILED, Board

_OUTPUT_LINES = 200


def add_ci_options(parser: ArgumentParser) -> None:
    parser.add_argument("--junit", metavar="FILE", help="also write the gates as JUnit XML")


def serve_ci(command: Command, board: Board) -> None:
    on_github = os.environ.get("GITHUB_ACTIONS") == "true"
    if not (on_github or command.args.junit):
        return
    from gatedeck.domain.reports import ci
    from gatedeck.domain.reports.render import write_report
    from gatedeck.domain.system.logs import log_path, tail

    workspace = command.workspace
    if command.args.junit:
        failed = (status.id for status in board.gates if status.state == FAILED)
        output = {gate_id: tail(workspace.storage.path(log_path(gate_id)), _OUTPUT_LINES) for gate_id in failed}
        write_report(os.path.join(command.args.directory, command.args.junit), ci.junit(board, output))
    if on_github:
        printer = command.terminal.err if command.terminal.as_json else command.out
        for line in ci.annotations(board, workspace.git.layout.prefix if board.gates else ""):
            printer.line(line)
