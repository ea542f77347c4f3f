"""Prints for the commands: results on stdout and the rest on stderr. Control characters in users' text are escaped."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TextIO

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.text import literal
from gatedeck.widgets.symbols import BAD, BOLD, BUSY, DIM, GOOD, WARN, YOU

_CODES = {GOOD: "32", BAD: "1;31", WARN: "33", BUSY: "36", YOU: "1;35", DIM: "2", BOLD: "1"}
_WIDEST_COLUMN = 48
_COLUMN_GAP = 2

# Text, or text with its tone.
Span = str | tuple[str, str]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    width = 0
    for character in text:
        if not combining(character):
            width += 2 if east_asian_width(character) in "WF" else 1
    return width


def _split(span: Span) -> tuple[str, str]:
    if isinstance(span, str):
        return span, ""
    return span


class Printer:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._coloured = self.is_terminal and not os.environ.get("NO_COLOR")

    def _painted(self, span: Span) -> str:
        text, tone = _split(span)
        if tone and text and self._coloured:
            return f"\x1b[{_CODES[tone]}m{literal(text)}\x1b[0m"
        return literal(text)

    def line(self, *spans: Span) -> None:
        self.stream.write("".join(map(self._painted, spans)).rstrip(" ") + "\n")

    def table(self, rows: Sequence[Sequence[Span]], indent: str = "  ") -> None:
        """Prints rows of equal length in columns. Each row stays on one line, whatever its cells contain."""
        cells = [[(literal(text).replace("\n", " "), tone) for text, tone in map(_split, row)] for row in rows]
        widths = [min(_WIDEST_COLUMN, max(_width(text) for text, _ in column)) for column in zip(*cells, strict=True)]
        for row in cells:
            spans: list[Span] = [indent]
            for (text, tone), width in zip(row, widths, strict=True):
                if width:
                    padding = max(0, width - _width(text)) + _COLUMN_GAP
                    spans += [(text, tone), " " * padding]
            self.line(*spans)


class Terminal:
    """One command's conversation with its user."""

    def __init__(self, *, as_json: bool, no_ui: bool) -> None:
        self.out = Printer(sys.stdout)
        self.err = Printer(sys.stderr)
        self.as_json = as_json
        self.can_ask = not no_ui and not as_json and os.isatty(0) and sys.stderr.isatty()
        self.can_draw = self.can_ask and self.out.is_terminal

    def json(self, value: object) -> None:
        self.out.stream.write(json.dumps(value) + "\n")

    def result(self, value: Mapping[str, object], *spans: Span) -> None:
        """Prints the outcome of an action: as JSON for a script, or as one line for a person."""
        if self.as_json:
            self.json({"schema": 1, **value})
        else:
            self.out.line(*spans)

    def ask(self, question: str) -> str:
        self.err.stream.write(f"{literal(question)} ")
        self.err.stream.flush()
        if not (answer := sys.stdin.readline()):
            raise RefusedError("cancelled; nothing is recorded")
        return answer.strip()

    def confirm(self, question: str) -> None:
        if self.ask(f"{question} [y/N]").lower() not in ("y", "yes"):
            raise RefusedError("cancelled; nothing is recorded")
