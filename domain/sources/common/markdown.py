"""Reads Markdown by lines, and marks those that only look like structure: code fences and HTML comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gatedeck.domain.model.definitions import Task
from gatedeck.domain.sources.common.reader import UnreadableFileError
from markdown_it import MarkdownIt

# Without indented code, a task that is indented too far is still a task.
_PARSER = MarkdownIt("commonmark").disable(["code", "inline"])
_HEADING = re.compile(r" {0,3}(#{2,6}(?!#)|#(?=\s))(.*)")
# Pasted text may contain invisible characters: any space, a zero-width space, or a terminal's colour code.
_GAP = r"(?:[\s\u200b\ufeff]|\x1b\[[\d;]*m)*+"
_BULLETS = rf"(?:(?:[-*+•◦▪‣·–—]|\d+[.)]){_GAP})+"
# Without a bullet, `[1]` is a citation, and only a box that is empty or ticked is a task.
_TASK = re.compile(rf"({_GAP}(?:>{_GAP})*(?:{_BULLETS}|(?=\[[\sxX]\])))\[\s*+([^\]\s]?)\s*+\](?![(\[:])\s*(.*)")

_TAB_WIDTH = 4
_SPACES_PER_LEVEL = 2


class Heading(NamedTuple):
    row: int
    level: int
    text: str


def _heading_text(rest: str) -> str:
    """Gives a heading's text without the `#`s that may close it."""
    return re.sub(r"[ \t]#+$", "", rest.rstrip()).strip()


def _without_comments(line: str) -> str:
    closed, end, rest = line.rpartition("-->")
    return re.sub(r"<!--.*?-->", "", closed + end) + rest


def _unticked(line: str) -> str:
    """Removes the tick from a task, and from any other box on the line, such as one in a table."""
    if task := _TASK.match(line):
        line = f"{task[1]}[ ] {task[3]}"
    return re.sub(r"(?<!\w)\[[xX]\]", "[ ]", line)


class Markdown:
    """Splits a file into `lines`, which keep their line ends. Bytes that are not UTF-8 survive a round trip."""

    def __init__(self, content: bytes) -> None:
        if b"\0" in content:
            raise UnreadableFileError("it is not UTF-8 text; save it as UTF-8")
        text = content.decode(errors="surrogateescape")
        self.bom = "\ufeff" if text.startswith("\ufeff") else ""
        self.lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text.removeprefix(self.bom))
        self.fenced: set[int] = set()
        self.commented: set[int] = set()
        # The rows of headings that are underlined, not marked with `#`.
        self.underlined: list[int] = []
        # The line of a fence or a comment that is never closed, and so hides all that follows.
        self.unclosed: int | None = None
        for token in _PARSER.parse("".join(self.lines)):
            first, end = token.map or (0, 0)
            if token.type == "fence":
                self.fenced.update(range(first, end))
                closed = end - first > 1 and self.lines[end - 1].strip(" \t>\r\n").startswith(token.markup)
            elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
                self.commented.update(range(first, end))
                closed = "-->" in token.content
            else:
                is_underlined = token.type == "heading_open" and token.markup in ("-", "=") and end - first == 2
                if is_underlined and not self.lines[first - 1].strip():
                    self.underlined.append(first)
                continue
            if not closed and end >= len(self.lines):
                self.unclosed = first + 1

    def is_structure(self, row: int) -> bool:
        return row not in self.fenced and row not in self.commented

    def headings(self) -> list[Heading]:
        headings = []
        for row, line in enumerate(self.lines):
            if self.is_structure(row) and (match := _HEADING.match(line)):
                headings.append(Heading(row, len(match[1]), _heading_text(match[2])))
        return headings

    def tasks(self) -> Iterator[Task]:
        for row, line in enumerate(self.lines):
            if self.is_structure(row) and (match := _TASK.match(line)):
                number = re.match(r"\**(\d+(?:\.\d+)*|[A-Z]\d+)\b", match[3])
                expanded = line.expandtabs(_TAB_WIDTH)
                depth = (len(expanded) - len(expanded.lstrip())) // _SPACES_PER_LEVEL
                yield Task(number[1] if number else "", match[3].rstrip(), match[2] in ("x", "X"), row + 1, depth)

    def meaning(self) -> str:
        """Gives the text that a plan is bound to. It leaves out ticks, comments, line ends and blank lines."""
        kept = []
        for row, line in enumerate(self.lines):
            if row in self.commented:
                line = line.partition("-->")[2]
            elif row not in self.fenced:
                line = _unticked(_without_comments(line))
            if line.strip():
                kept.append(line.rstrip())
        return "\n".join(kept)
