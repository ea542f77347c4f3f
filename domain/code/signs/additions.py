"""Tells what a change adds from what it only moves, reformats or edits."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Definition, Span, span_of
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, WarningSign
from gatedeck.domain.text import one_line


class Occurrence(NamedTuple):
    source: SourceFile
    position: int
    # What was found, written the same way however it is formatted.
    text: str
    # Tells it from others with the same text: the code on its line, or the name of its function.
    context: str = ""

    def sign(self, kind: str, message: str) -> WarningSign:
        subject = one_line(f"{self.text} {self.context}", 200)
        return WarningSign(kind, self.source.path, self.source.line_at(self.position), message, subject)


def added_occurrences(
    changes: Sequence[FileChange], find: Callable[[SourceFile], Iterable[Occurrence]]
) -> list[Occurrence]:
    """The occurrences in the new files that no occurrence in the old files accounts for."""
    new = [occurrence for change in changes for occurrence in find(parse(change.path, change.new))]
    if not new:
        return []
    old = [occurrence for change in changes for occurrence in find(parse(change.path, change.old))]
    # The closest matches go first, so that what remains is the one that was really added.
    keys: list[Callable[[Occurrence], Hashable]] = [
        lambda occurrence: (occurrence.text, occurrence.context, occurrence.source.path),
        lambda occurrence: (occurrence.text, occurrence.context),
        lambda occurrence: (occurrence.text, occurrence.source.path),
        lambda occurrence: occurrence.text,
    ]
    for key in keys:
        old, new = _without(old, new, key), _without(new, old, key)
    return new


def _without(
    occurrences: list[Occurrence], others: list[Occurrence], key: Callable[[Occurrence], Hashable]
) -> list[Occurrence]:
    counts = Counter(map(key, others))
    remaining = []
    for occurrence in occurrences:
        counts[key(occurrence)] -= 1
        if counts[key(occurrence)] < 0:
            remaining.append(occurrence)
    return remaining


def function_at(source: SourceFile, position: int) -> Definition | None:
    """The innermost named function around a position."""
    around = [one for one in source.definitions if one.function and span_of(one.node).contains(position)]
    return max(around, key=lambda one: one.node.start_byte, default=None)


def code_on_line(source: SourceFile, position: int) -> str:
    end = source.data.find(b"\n", position)
    if end < 0:
        end = len(source.data)
    return source.code_in(Span(source.line_start(position), end))
