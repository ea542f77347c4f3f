"""Applies a delta to its baseline by replacing lines, so that all its other text stays as it is."""

import re
from collections import Counter

from gatedeck.domain.digest import digest
from gatedeck.domain.model.deltas import ABSENT, DROPS, EXISTS
from gatedeck.domain.sources.common.markdown import Markdown
from gatedeck.domain.sources.openspec.delta import Delta, operation_of
from gatedeck.domain.sources.openspec.requirements import Block, blocks, resembles, sections
from gatedeck.domain.text import join_first

_STOCK_PURPOSE = "To be written: say what this capability is for."


def _essence(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _wording(page: Markdown, block: Block) -> list[str]:
    return [line.strip() for line in page.lines[block.start + 1 : block.end] if line.strip()]


class _Publisher:
    def __init__(self, delta: Delta, baseline: Markdown) -> None:
        self._delta, self._page = delta, baseline
        self._newline = "\r\n" if baseline.lines and baseline.lines[0].endswith("\r\n") else "\n"
        parts = sections(baseline)
        found = [block for part in parts for block in blocks(baseline, part.inner, part.end)]
        self._counts = Counter(block.name for block in found)
        self._blocks = {block.name: block for block in found}
        self._home = next((part for part in parts if part.heading.text.lower() == "requirements"), None)
        self._home = self._home or next(
            (part for part in reversed(parts) if blocks(baseline, part.inner, part.end)), None
        )
        # For a first row: the row after the last, and the text that takes their place.
        self._edits: dict[int, tuple[int, str]] = {}
        self._appended: list[str] = []
        if baseline.unclosed:
            delta.fault(None, f"its baseline has a fence or comment that is never closed, on line {baseline.unclosed}")
        if any(operation_of(part.heading.text) for part in parts):
            delta.fault(None, "its baseline has sections of a delta; make them one `## Requirements`")

    def _text(self, block: Block) -> str:
        return "".join(
            line.rstrip("\r\n") + self._newline for line in self._delta.page.lines[block.start : block.notes_end]
        )

    def _existing(self, name: str, line: int) -> Block | None:
        if self._counts[name] > 1:
            self._delta.fault(line, f"the baseline has '{name}' twice")
        return self._blocks.get(name)

    def _note_change(self, name: str, old: Block | None) -> None:
        self._delta.replaces[name] = digest(_wording(self._page, old))[:12] if old else ""

    def _lacks(self, name: str) -> str:
        close = next(
            (
                known
                for known in self._blocks
                if _essence(known) == _essence(name) or resembles(known, name) or sorted(known) == sorted(name)
            ),
            None,
        )
        return f"the baseline has no '{name}'" + (f"; did you mean '{close}'?" if close else "")

    def _rename(self, old: str, new: str, line: int) -> None:
        block = self._existing(old, line)
        if block and new in self._blocks:
            self._delta.fault(line, f"the baseline has both '{old}' and '{new}'")
        elif block:
            self._note_change(old, block)
            heading = self._page.lines[block.start]
            at = heading.rindex(old)
            self._edits[block.start] = (block.start + 1, heading[:at] + new + heading[at + len(old) :])
            self._blocks[new] = self._blocks.pop(old)
        elif new in self._blocks:
            self._delta.fault(line, self._lacks(old), ABSENT, old)
        else:
            self._delta.fault(line, self._lacks(old))

    def _replace(self, old: Block, new: Block) -> None:
        if _wording(self._page, old) != _wording(self._delta.page, new):
            self._edits[old.start] = (old.end, self._text(new))
            self._note_change(new.name, old)
            lost = Counter(one.name for one in old.scenarios) - Counter(one.name for one in new.scenarios)
            if dropped := [f"'{name}'" for name in lost]:
                message = f"'{new.name}' would lose the scenario {join_first(dropped, 20)}"
                self._delta.fault(new.start + 1, message, DROPS, new.name, "list it, or sync with --drop-scenarios")

    def _remove(self, name: str, line: int) -> None:
        if block := self._existing(name, line):
            self._note_change(name, block)
            end = block.end
            while end < len(self._page.lines) and not self._page.lines[end].strip():
                end += 1
            self._edits[block.start] = (end, "")
            del self._blocks[name]
        else:
            self._delta.fault(line, self._lacks(name), ABSENT, name)

    def _add(self, block: Block) -> None:
        line = block.start + 1
        if old := self._existing(block.name, line):
            if _wording(self._page, old) != _wording(self._delta.page, block):
                self._delta.fault(
                    line, f"the baseline has '{block.name}' with other text; use MODIFIED", EXISTS, block.name
                )
                self._replace(old, block)
        elif twin := next((known for known in self._blocks if _essence(known) == _essence(block.name)), None):
            self._delta.fault(line, f"'{block.name}' is nearly the baseline's '{twin}'")
        else:
            self._note_change(block.name, None)
            self._appended.append(self._text(block))

    def publish(self) -> str:
        delta = self._delta
        for old, new, line in delta.renamed:
            self._rename(old, new, line)
        for block in delta.modified:
            if existing := self._existing(block.name, block.start + 1):
                self._replace(existing, block)
            else:
                delta.fault(block.start + 1, self._lacks(block.name))
        for name, line in delta.removed:
            self._remove(name, line)
        for block in delta.added:
            self._add(block)
        if delta.removed and not self._blocks and not self._appended:
            delta.fault(
                delta.removed[0][1], "no requirement would be left; to retire the capability, delete its baseline"
            )
        end = self._home.end if self._home else len(self._page.lines)
        return self._page.bom + self._with_additions(self._edited(0, end)) + self._edited(end, len(self._page.lines))

    def _edited(self, row: int, end: int) -> str:
        pieces = []
        while row < end:
            row, text = self._edits.get(row, (row + 1, self._page.lines[row]))
            pieces.append(text)
        return "".join(pieces)

    def _with_additions(self, text: str) -> str:
        newline = self._newline
        is_last = self._home is None or self._home.end == len(self._page.lines)
        if not self._appended and not (is_last and self._edits):
            return text
        heading = [f"## Requirements{newline}"] if self._home is None else []
        return newline.join([text.rstrip("\r\n") + newline, *heading, *self._appended]) + ("" if is_last else newline)


def publish(delta: Delta, baseline: bytes | None, capability: str) -> bytes:
    """The baseline as it would be. What stands in the way is added to the delta's faults."""
    if baseline is None:
        purpose = (delta.purpose or _STOCK_PURPOSE).replace("\r\n", "\n")
        baseline = f"# {capability}\n\n## Purpose\n{purpose}\n\n## Requirements\n".encode(errors="surrogateescape")
    return _Publisher(delta, Markdown(baseline)).publish().encode(errors="surrogateescape")
