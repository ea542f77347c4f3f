"""Renders a report as Markdown, or as one self-contained HTML page. Users' text is escaped in both."""

import html
import os
from collections.abc import Sequence

from gatedeck.domain import plugins
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model import dag_layout
from gatedeck.domain.model.board import Board
from gatedeck.domain.reports.plan import mermaid
from gatedeck.domain.reports.report import Block, Graph, Heading, Paragraph, build_report
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.text import literal, markdown_text

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top }
td { overflow-wrap: anywhere; min-width: 5ch }
pre { line-height: 1.15; overflow-x: auto }
.good { color: #1a7fbf; font-weight: 600; white-space: nowrap }
.bad { color: #d9480f; font-weight: 600; white-space: nowrap }
"""
_SIGNS_OF_A_REPORT = (b"# gatedeck report: ", b"<title>gatedeck report<", b"<testsuite")
_TONES = dict.fromkeys(("passed", "done"), "good") | dict.fromkeys(
    ("failed", "error", "stale", "pending", "unconfirmed", "accepted-risk"), "bad"
)


def _markdown_block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {markdown_text(block.text)}"
    if isinstance(block, Paragraph):
        return markdown_text(block.text)
    if isinstance(block, Graph):
        return f"```mermaid\n{mermaid(block.mission)}\n```"
    rows = [block.header, ["---"] * len(block.header), *([markdown_text(cell) for cell in row] for row in block.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, map(_markdown_block, blocks))) + "\n"


def _escaped(text: str) -> str:
    return html.escape(literal(text))


def _cell(text: str) -> str:
    if text in _TONES:
        return f'<td class="{_TONES[text]}">{text}</td>'
    return f"<td>{_escaped(text)}</td>"


def _html_block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h{block.level}>{_escaped(block.text)}</h{block.level}>"
    if isinstance(block, Paragraph):
        return f"<p>{_escaped(block.text)}</p>"
    if isinstance(block, Graph):
        rows = dag_layout.draw([status.sub for status in block.mission.sub_missions])
        width = max(len(row.drawing) for row in rows)
        lines = (f"{row.drawing.replace(dag_layout.NODE, '●'):{width}}  {row.node or ''}" for row in rows)
        return "<pre>" + _escaped("\n".join(lines)) + "</pre>"
    header = "".join(f"<th>{name}</th>" for name in block.header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>\n" for row in block.rows)
    return f"<table>\n<tr>{header}</tr>\n{body}</table>"


def page(blocks: Sequence[Block]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>gatedeck report</title><style>{_STYLE}</style>"
    body = "\n".join(map(_html_block, blocks))
    return f'<!doctype html>\n<html lang="en">\n<head>{head}</head>\n<body>\n{body}\n</body>\n</html>\n'


def render(name: str, evaluation: Evaluation, board: Board) -> str:
    own = {"markdown": markdown, "html": page}
    if name in own:
        return own[name](build_report(evaluation, board))
    others = plugins.registered(plugins.REPORTS)
    if name not in others:
        raise GatedeckError(f"there is no report format '{name}'; use one of {', '.join([*own, *others])}")
    return str(plugins.call(others[name], str, board))


def format_for(path: str) -> str:
    if path.lower().endswith((".html", ".htm")):
        return "html"
    return "markdown"


def write_report(path: str, text: str, *, force: bool = False) -> None:
    """Replaces an earlier report. Any other file with content is left alone, unless forced."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe, such as /dev/stdout, is written to and never replaced.
        with open(path, "wb") as special:
            special.write(text.encode())
        return
    folder, name = os.path.split(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise GatedeckError(f"there is no folder {folder} to write {name} in")
    storage = Storage(folder)
    if not force and name in storage.names("."):
        beginning = storage.read(name)[:200]
        if beginning.strip() and not any(sign in beginning for sign in _SIGNS_OF_A_REPORT):
            raise RefusedError(f"{path} exists and is not a report; choose another name")
    storage.write(name, text.encode())
