"""Tells what a change adds from what it only moves, reformats or edits."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Definition, Span, span_of
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, WarningSign
from gatedeck.domain.text import one_line


class Finding(NamedTuple):
    source: SourceFile
    position: int
    # What was found, written the same way however it is formatted.
    text: str
    # Tells it from others with the same text: the code on its line, or the name of its function.
    context: str = ""

    def sign(self, kind: str, message: str) -> WarningSign:
        subject = one_line(f"{self.text} {self.context}", 200)
        return WarningSign(kind, self.source.path, self.source.line_at(self.position), message, subject)


def added_findings(changes: Sequence[FileChange], find: Callable[[SourceFile], Iterable[Finding]]) -> list[Finding]:
    """The findings in the new files that no finding in the old files accounts for."""
    new = [finding for change in changes for finding in find(parse(change.path, change.new))]
    if not new:
        return []
    old = [finding for change in changes for finding in find(parse(change.path, change.old))]
    # The closest matches go first, so that what remains is the one that was really added.
    keys: list[Callable[[Finding], Hashable]] = [
        lambda finding: (finding.text, finding.context, finding.source.path),
        lambda finding: (finding.text, finding.context),
        lambda finding: (finding.text, finding.source.path),
        lambda finding: finding.text,
    ]
    for key in keys:
        old, new = _without(old, new, key), _without(new, old, key)
    return new


def _without(findings: list[Finding], others: list[Finding], key: Callable[[Finding], Hashable]) -> list[Finding]:
    counts = Counter(map(key, others))
    remaining = []
    for finding in findings:
        counts[key(finding)] -= 1
        if counts[key(finding)] < 0:
            remaining.append(finding)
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
