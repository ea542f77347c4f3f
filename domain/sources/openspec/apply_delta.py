"""Applies a delta to its baseline by replacing lines, so that all its other text stays as it is."""

import re
from collections import Counter

from gatedeck.domain.digest import digest
from gatedeck.domain.model.deltas import ABSENT, DROPS, EXISTS
from gatedeck.domain.sources.common.markdown import Markdown
from gatedeck.domain.sources.openspec.delta import Delta, operation_of
from gatedeck.domain.sources.openspec.requirements import Block, Section, blocks, resembles, sections
from gatedeck.domain.text import join_first

_DEFAULT_PURPOSE = "To be written: say what this capability is for."
_DIGEST_LENGTH = 12
_MAX_LISTED_SCENARIOS = 20


def _normalized(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _wording(page: Markdown, block: Block) -> list[str]:
    return [line.strip() for line in page.lines[block.start + 1 : block.end] if line.strip()]


def _find_requirements_section(baseline: Markdown, parts: list[Section]) -> Section | None:
    """Finds the section that takes new requirements: `Requirements`, or else the last one that has any."""
    for part in parts:
        if part.heading.text.lower() == "requirements":
            return part
    for part in reversed(parts):
        if blocks(baseline, part.inner, part.end):
            return part
    return None


class _Publisher:
    def __init__(self, delta: Delta, baseline: Markdown) -> None:
        self._delta = delta
        self._page = baseline
        self._newline = "\r\n" if baseline.lines and baseline.lines[0].endswith("\r\n") else "\n"
        parts = sections(baseline)
        found = []
        for part in parts:
            found += blocks(baseline, part.inner, part.end)
        self._counts = Counter(block.name for block in found)
        self._blocks = {block.name: block for block in found}
        self._requirements_section = _find_requirements_section(baseline, parts)
        # Maps an edit's first row to the row after its last, and to the text that replaces those rows.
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
        self._delta.replaces[name] = digest(_wording(self._page, old))[:_DIGEST_LENGTH] if old else ""

    def _missing_message(self, name: str) -> str:
        message = f"the baseline has no '{name}'"
        if close := self._similar_name(name):
            message += f"; did you mean '{close}'?"
        return message

    def _similar_name(self, name: str) -> str | None:
        for known in self._blocks:
            if _normalized(known) == _normalized(name) or resembles(known, name) or sorted(known) == sorted(name):
                return known
        return None

    def _equivalent_name(self, name: str) -> str | None:
        """Finds a name in the baseline that differs only in letter case, spaces and punctuation."""
        for known in self._blocks:
            if _normalized(known) == _normalized(name):
                return known
        return None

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
            self._delta.fault(line, self._missing_message(old), ABSENT, old)
        else:
            self._delta.fault(line, self._missing_message(old))

    def _replace(self, old: Block, new: Block) -> None:
        if _wording(self._page, old) != _wording(self._delta.page, new):
            self._edits[old.start] = (old.end, self._text(new))
            self._note_change(new.name, old)
            old_names = Counter(scenario.name for scenario in old.scenarios)
            new_names = Counter(scenario.name for scenario in new.scenarios)
            if dropped := [f"'{name}'" for name in old_names - new_names]:
                message = f"'{new.name}' would lose the scenario {join_first(dropped, _MAX_LISTED_SCENARIOS)}"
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
            self._delta.fault(line, self._missing_message(name), ABSENT, name)

    def _add(self, block: Block) -> None:
        line = block.start + 1
        if old := self._existing(block.name, line):
            if _wording(self._page, old) != _wording(self._delta.page, block):
                self._delta.fault(
                    line, f"the baseline has '{block.name}' with other text; use MODIFIED", EXISTS, block.name
                )
                self._replace(old, block)
        elif equivalent := self._equivalent_name(block.name):
            self._delta.fault(line, f"'{block.name}' is nearly the baseline's '{equivalent}'")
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
                delta.fault(block.start + 1, self._missing_message(block.name))
        for name, line in delta.removed:
            self._remove(name, line)
        for block in delta.added:
            self._add(block)
        if delta.removed and not self._blocks and not self._appended:
            delta.fault(
                delta.removed[0][1], "no requirement would be left; to retire the capability, delete its baseline"
            )
        end = len(self._page.lines)
        if self._requirements_section:
            end = self._requirements_section.end
        return self._page.bom + self._with_additions(self._edited(0, end)) + self._edited(end, len(self._page.lines))

    def _edited(self, row: int, end: int) -> str:
        pieces = []
        while row < end:
            row, text = self._edits.get(row, (row + 1, self._page.lines[row]))
            pieces.append(text)
        return "".join(pieces)

    def _with_additions(self, text: str) -> str:
        newline = self._newline
        is_last = self._requirements_section is None or self._requirements_section.end == len(self._page.lines)
        if not self._appended and not (is_last and self._edits):
            return text
        pieces = [text.rstrip("\r\n") + newline]
        if self._requirements_section is None:
            pieces.append(f"## Requirements{newline}")
        text = newline.join([*pieces, *self._appended])
        if not is_last:
            text += newline
        return text


def publish(delta: Delta, baseline: bytes | None, capability: str) -> bytes:
    """Gives the baseline with the delta applied. Whatever prevents that is added to the delta's faults."""
    if baseline is None:
        purpose = (delta.purpose or _DEFAULT_PURPOSE).replace("\r\n", "\n")
        baseline = f"# {capability}\n\n## Purpose\n{purpose}\n\n## Requirements\n".encode(errors="surrogateescape")
    return _Publisher(delta, Markdown(baseline)).publish().encode(errors="surrogateescape")
