"""Writes the evidence for a pull request, and the results for CI."""

from typing import Any, NamedTuple

from gatedeck.domain.model.board import FAILED, Board
from gatedeck.domain.reports.ci import junit
from gatedeck.domain.reports.render import format_for, render, write_report
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.workspace import Workspace

_OUTPUT_LINES = 200


class Report(NamedTuple):
    text: str
    board: Board

    def as_json(self) -> dict[str, Any]:
        return self.board.as_json() | {"report": self.text}


def report(
    workspace: Workspace, name: str | None = None, *, format: str = "", output: str = "", force: bool = False
) -> Report:
    """Without a `format`, the ending of `output` decides. With `force`, `output` may replace any file."""
    evaluation = workspace.evaluate()
    board = evaluation.covering(evaluation.find_all(name) if name else ())
    text = render(format or format_for(output), evaluation, board)
    if output:
        write_report(output, text, force=force)
    return Report(text, board)


def write_junit(workspace: Workspace, board: Board, path: str) -> None:
    failed = (status.id for status in board.gates if status.state == FAILED)
    output = {gate_id: tail(workspace.storage.path(log_path(gate_id)), _OUTPUT_LINES) for gate_id in failed}
    write_report(path, junit(board, output))
