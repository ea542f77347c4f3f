"""Prints the board and its parts in a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatedeck.app.cli.terminal import Printer, Span
from gatedeck.domain.model.board import ACCEPTED_RISK, SKIPPED, Board, GateStatus, MissionStatus, needs_human
from gatedeck.domain.model.dag_layout import NODE, draw
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.text import first_lines, join_first, one_line, pluralize
from gatedeck.widgets.symbols import (
    BAD,
    BOLD,
    BUSY,
    DIM,
    GOOD,
    WARN,
    diff_tone,
    gate_symbol,
    symbol_of,
    work_note,
    work_symbol,
)

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section

_WIDEST_GRAPH = 40
_MOST_REMARKS = 20


def exit_code(board: Board) -> int:
    if board.errors:
        return 2
    return 0 if board.done else 1


def print_problems(out: Printer, problems: Sequence[Problem]) -> None:
    for problem in problems:
        out.line((problem.severity, BAD if problem.severity == "error" else WARN), f": {problem}")


def print_graph(out: Printer, mission: MissionStatus) -> None:
    subs = {status.id: status for status in mission.sub_missions}
    drawn = draw([status.sub for status in mission.sub_missions])
    too_wide = any(len(row.drawing) > _WIDEST_GRAPH for row in drawn)
    rows: list[Sequence[Span]] = []
    for drawing, node, _ in drawn:
        if node:
            status = subs[node]
            shape, word, tone = work_symbol(status)
            name = node.removeprefix(f"{mission.id}/")
            title = one_line(status.sub.title, 40)
            if title == name:
                title = ""
            graph = shape if too_wide else drawing.replace(NODE, shape)
            rows.append((graph, name, (word, tone), title, (work_note(status), DIM)))
        elif not too_wide:
            rows.append((drawing, "", "", "", ""))
    out.table(rows)


def _gate_cells(status: GateStatus) -> list[Span]:
    shape, _, tone = gate_symbol(status)
    reason = status.reason
    if needs_human(status):
        reason += "; needs a human"
    return [(f"{shape} {status.state}", tone), status.id, reason]


def print_verdict(out: Printer, board: Board) -> None:
    unmet = board.unmet
    if board.errors:
        out.line(("Not done", BAD), f": {pluralize(len(board.errors), 'error')} to fix first.")
    elif unmet:
        waiting = sum(map(needs_human, unmet))
        summary = f"{len(unmet)} of {pluralize(len(board.gates), 'gate')} unmet"
        if waiting:
            summary += f", {waiting} waiting for a human"
        out.line(("Not done", BAD), f": {summary}.")
    elif not board.gates:
        out.line(("Done", GOOD), ": no gate is open.")
    else:
        notes = [(ACCEPTED_RISK, "accepted as a risk"), (SKIPPED, "skipped")]
        counts = [(sum(status.state == state for status in board.gates), note) for state, note in notes]
        counts.append((sum(status.is_self_reported for status in board.gates), "self-reported"))
        out.line(
            ("Done", GOOD),
            f": {pluralize(len(board.gates), 'gate')} met",
            *(f", {n} {note}" for n, note in counts if n),
            ".",
        )


def print_status(out: Printer, board: Board) -> None:
    for status in board.missions:
        _, word, tone = work_symbol(status)
        share = ""
        if status.sub_missions:
            share = f"  {status.finished_subs}/{len(status.sub_missions)}"
        title = one_line(status.mission.title, 70)
        out.line((status.id, BOLD), f"  {title}  ", (word, tone), share, (f"  {work_note(status)}".rstrip(), DIM))
        print_graph(out, status)
    if board.phase:
        out.line(("Phase: ", DIM), one_line(board.phase))
    if board.missions:
        out.line()
    if board.gates:
        out.table([_gate_cells(status) for status in board.gates])
        out.line()
    print_problems(out, board.problems)
    print_verdict(out, board)


def print_unmet(out: Printer, board: Board) -> None:
    """Prints each unmet gate with its next step.

    It also prints the gates that are skipped, accepted as a risk, passed only after they were redefined,
    or have remarks for the reviewer.
    """
    for status in board.gates:
        is_notable = status.state in (ACCEPTED_RISK, SKIPPED) or status.was_redefined or status.remarks
        if not status.met(board.strict) or is_notable:
            mark, gate_id, reason = _gate_cells(status)
            out.line(mark, "  ", (str(gate_id), BOLD), ": ", reason)
            if status.changed and not status.traits.names_offending_files:
                out.line((f"    changed: {join_first(status.changed, 5)}", DIM))
            if status.remarks and [status.reason] != list(status.remarks):
                for remark in first_lines(status.remarks, _MOST_REMARKS).split("\n"):
                    out.line(f"    {remark}")
            if status.next:
                out.line("    next: ", (status.next, BUSY))
    print_problems(out, board.errors)
    print_verdict(out, board)


def print_sections(out: Printer, sections: "Sequence[Section]") -> None:
    for title, body, form in sections:
        out.line()
        out.line((title, BOLD))
        for line in body.split("\n"):
            tone = diff_tone(line) if form == "diff" else ""
            out.line("  ", (line.rstrip("\r"), tone))


def state_span(state: str) -> Span:
    mark = symbol_of(state)
    return f"{mark.shape} {mark.word}", mark.tone
