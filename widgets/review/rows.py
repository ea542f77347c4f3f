"""Lays a review page out as rows of a given width."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gatedeck.domain.model.review import ChangedFile, Comment
from gatedeck.domain.model.views import Section
from gatedeck.widgets.render import Line, chopped, lexer_for, printable, typeset
from gatedeck.widgets.review.words import changed_ranges
from gatedeck.widgets.symbols import BAD, BOLD, BUSY, DIM, GOOD, YOU
from gatedeck.widgets.view import Span

# The cells before a line's text: the cursor, its number and its sign.
_GUTTER = 8
_BACKGROUNDS = {"+": "added", "-": "removed", " ": ""}
_SIGN_STYLES = {"+": GOOD, "-": BAD, " ": ""}


class Row(NamedTuple):
    """One line of the screen. It has either a `line` that is ready to draw, or a part of a line of the diff."""

    path: str = ""
    line: Line | None = None
    sign: str = ""
    # The line's number: in the old file for a removed line, and otherwise in the new one.
    number: int = 0
    text: str = ""
    start: int = 0
    end: int = 0
    # The line that this one replaces, or is replaced by.
    other: str = ""
    is_heading: bool = False
    comment: Comment | None = None

    def drawn(self) -> Line:
        if self.line:
            return self.line
        margin: list[Span] = [(f"{self.number:5} ", DIM), (self.sign, _SIGN_STYLES[self.sign])]
        if self.start:
            margin = [("      ↪", DIM)]
        background = _BACKGROUNDS[self.sign]
        ranges = changed_ranges(self.text, self.other)
        if not ranges:
            return Line([*margin, (self.text[self.start : self.end], "")], background, lexer_for(self.path))
        spans, at = margin, self.start
        for start, end in ranges:
            start, end = max(start, self.start), min(end, self.end)
            if start < end:
                spans += [(self.text[at:start], ""), (self.text[start:end], f"{background}-word")]
                at = end
        return Line([*spans, (self.text[at : self.end], "")], background)


def summary_rows(sections: Sequence[Section], width: int) -> list[Row]:
    return [Row(line=line) for line in typeset(sections, width - 1)]


def heading_rows(file: ChangedFile, width: int, *, is_folded: bool, is_seen: bool) -> list[Row]:
    words = [file.role]
    if file.diff.startswith(("similarity index", "old mode")) and "\nrename from " in file.diff:
        words.insert(0, "renamed")
    elif not (file.before and file.after):
        words.insert(0, "new" if file.after else "deleted")
    if file.added or file.removed:
        words.append(f"+{file.added} -{file.removed}")
    facts = f"  {' '.join(words)}"
    *first, last = chopped(f"{'▸' if is_folded else '▾'} {printable(file.path)}", max(10, width - len(facts) - 9))
    lines = [Line([(part, BOLD)], "heading") for part in first]
    lines.append(Line([(last, BOLD), (facts, DIM), ("  ✓ seen" if is_seen else "", GOOD)], "heading"))
    return [Row(file.path, line, is_heading=not index) for index, line in enumerate(lines)]


def comment_rows(comment: Comment, width: int, *, is_resolved: bool) -> list[Row]:
    state = f"{comment.id} by {comment.by}" if comment.id else "not sent yet"
    if is_resolved:
        state += ", resolved"
    elif comment.is_outdated:
        state += ", edited since"
    text = "\n".join([comment.text, *(f"↳ {reply}" for reply in comment.replies)])
    lines = [Line([(printable(f"{comment.place}, {state}"), DIM)]), *typeset([Section("", text)], width - _GUTTER)]
    bar = ("     ┃ ", DIM if is_resolved else YOU)
    return [Row(comment.path, Line([bar, *line.spans]), comment=comment) for line in lines]


def _other_versions(lines: Sequence[str]) -> dict[int, str]:
    """Pairs the removed lines of each edit with the added ones that follow, in order."""
    others, at, removed = {}, 0, range(0)
    for sign, group in groupby(lines, key=lambda line: line[:1]):
        run = range(at, at + len(list(group)))
        if sign == "+":
            for old, new in zip(removed, run, strict=False):
                others[old], others[new] = lines[new][1:], lines[old][1:]
        removed, at = run if sign == "-" else range(0), run.stop
    return others


def diff_rows(file: ChangedFile, width: int) -> Iterator[Row]:
    lines = [line for line in file.diff.split("\n") if line]
    # Line endings are shown only where the diff mixes them, as it does if they are what has changed.
    is_mixed = len({line.endswith("\r") for line in lines if line[0] in "+-"}) > 1
    lines = [line[0] + printable(line[1:]) + ("␍" if is_mixed and line.endswith("\r") else "") for line in lines]
    others, old, new = _other_versions(lines), 0, 0
    for index, line in enumerate(lines):
        sign, text = line[0], line[1:]
        if sign not in _BACKGROUNDS:
            if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                old, new = int(hunk[1]), int(hunk[2])
            for part in chopped(printable(line), width - 1):
                yield Row(file.path, Line([(part, BUSY if hunk else DIM)]))
            continue
        start = 0
        for part in chopped(text, max(1, width - _GUTTER)):
            end = start + len(part)
            yield Row(file.path, None, sign, old if sign == "-" else new, text, start, end, others.get(index, ""))
            start = end
        old += sign != "+"
        new += sign != "-"


def with_comments(rows: Sequence[Row], comments: Sequence[tuple[Comment, list[Row]]]) -> Sequence[Row]:
    """Puts each comment under its last line. One whose line the diff does not show goes first."""
    if not comments:
        return rows
    ends = {(row.sign == "-", row.number): index + 1 for index, row in enumerate(rows) if row.sign}
    placed = list(rows)
    places = [(ends.get((one.is_on_removed, one.last_line), 0), order) for order, (one, _) in enumerate(comments)]
    for place, order in sorted(places, reverse=True):
        placed[place:place] = comments[order][1]
    return placed
