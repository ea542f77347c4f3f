"""Reads a delta spec. Anything that looks like an operation, but would be ignored, is a fault."""

import re
from collections import Counter

from gatedeck.domain.model.deltas import BROKEN, DOUBT, Fault
from gatedeck.domain.sources.common.markdown import Markdown
from gatedeck.domain.sources.openspec.requirements import (
    REQUIREMENT_LEVEL,
    SECTION_LEVEL,
    Block,
    Section,
    blocks,
    requirement_name,
    resembles,
    sections,
)

OPERATIONS = ("ADDED", "MODIFIED", "REMOVED", "RENAMED")
_BULLET = r"\s*+(?:[-*+]|\d+[.)])?\s*+"
_NOT_A_REMARK = r"(?i)(?:[-*+]|\d+[.)])\s+(?![*_(]*(?:reason|migration|note|none|n/a|no)\b)\S"


def operation_of(heading: str) -> str | None:
    found = re.fullmatch(r"(?i)(added|modified|removed|renamed)\s+requirements?:?", heading)
    return found[1].upper() if found else None


def _intended_operation(heading: str) -> str | None:
    """Gives the operation that a misspelt or shortened heading seems to mean."""
    first, _, rest = heading.partition(" ")
    if resembles(rest, "requirements"):
        for operation in OPERATIONS:
            if resembles(first, operation):
                return operation
    if not rest and first.upper() in OPERATIONS:
        return first.upper()
    return None


def _quoted_name(text: str) -> str:
    """Gives the requirement that a list item names, by its whole heading or by its name alone."""
    bare = text.strip()
    if bare.startswith("`"):
        bare = bare.removeprefix("`").removesuffix("`")
    return requirement_name(bare.lstrip("# ")) or bare


class Delta:
    def __init__(self, file: str, page: Markdown) -> None:
        self.file = file
        self.page = page
        self.added: list[Block] = []
        self.modified: list[Block] = []
        # Names, each with its line.
        self.removed: list[tuple[str, int]] = []
        self.renamed: list[tuple[str, str, int]] = []
        self.purpose = ""
        # `publish` fills this in: see `DeltaState.replaces`.
        self.replaces: dict[str, str] = {}
        self.faults: list[Fault] = []
        if page.unclosed:
            self.fault(page.unclosed, "this fence or comment is never closed, so it hides all that follows")
        for section in sections(page):
            self._read(section)
        self._check_names()

    def fault(self, line: int | None, message: str, kind: str = BROKEN, name: str = "", remedy: str = "") -> None:
        self.faults.append(Fault(self.file, line, message, kind, name, remedy))

    def _read(self, section: Section) -> None:
        heading = section.heading
        operation = operation_of(heading.text)
        found = blocks(self.page, section.inner, section.end)
        if operation is None or heading.level != SECTION_LEVEL:
            self._read_other_section(section, found)
            return
        self._check_headings(section)
        before = len(self.removed) + len(self.renamed)
        if operation == "RENAMED":
            self._read_renames(section)
        elif operation == "REMOVED":
            self._read_removals(section, found)
        elif operation == "ADDED":
            self.added += found
        else:
            self.modified += found
        if operation in ("ADDED", "MODIFIED"):
            for block in found:
                self._check_block(block)
        text = " ".join(line for _, line in self._numbered_lines(section)).strip(" \t\r\n-*_().")
        has_operations = len(self.removed) + len(self.renamed) > before or (found and operation != "RENAMED")
        if not has_operations and text and not re.match(r"(?i)(none|n/a|no)\b", text):
            self.fault(
                heading.row + 1, f"nothing under '{heading.text}' names a requirement as `### Requirement: name`"
            )

    def _read_other_section(self, section: Section, found: list[Block]) -> None:
        """Reads a section that is not an operation. It may be the purpose, or a mistake."""
        heading = section.heading
        if meant := _intended_operation(heading.text):
            message = f"'{heading.text}' is no section of a delta; did you mean '## {meant} Requirements'?"
            self.fault(heading.row + 1, message)
        elif found or requirement_name(heading.text):
            row = found[0].start if found else heading.row
            self.fault(row + 1, "this requirement is under no ADDED, MODIFIED or REMOVED section")
        elif heading.text.lower() == "purpose":
            self.purpose = "".join(self.page.lines[heading.row + 1 : section.end]).strip()

    def _numbered_lines(self, section: Section) -> list[tuple[int, str]]:
        rows = range(section.heading.row + 1, section.end)
        return [(row + 1, self.page.lines[row].rstrip()) for row in rows if self.page.is_structure(row)]

    def _check_headings(self, section: Section) -> None:
        for row, level, text in section.inner:
            word = re.split(r"[\s:：]", text)[0]
            if operation_of(text):
                self.fault(row + 1, f"'{text}' must be a `##` heading")
            elif resembles(word, "requirement") and (level != REQUIREMENT_LEVEL or not requirement_name(text)):
                self.fault(row + 1, f"'{text}' is not a requirement's heading; did you mean `### Requirement: name`?")
            elif resembles(word, "scenario") and level == REQUIREMENT_LEVEL:
                self.fault(row + 1, f"'{text}' must be a `####` heading")

    def _check_block(self, block: Block) -> None:
        if not block.statement:
            self.fault(block.start + 1, f"'{block.name}' has no statement")
        elif not re.search(r"\b(SHALL|MUST)\b", block.statement):
            self.fault(block.start + 1, f"'{block.name}' says neither SHALL nor MUST", DOUBT)
        if not block.scenarios:
            self.fault(block.start + 1, f"'{block.name}' has no `#### Scenario:`")
        for scenario in block.scenarios:
            if not (scenario.name and scenario.has_body):
                self.fault(scenario.line, "this scenario lacks its name or its steps")

    def _read_removals(self, section: Section, found: list[Block]) -> None:
        self.removed += [(block.name, block.start + 1) for block in found]
        for line, text in self._numbered_lines(section):
            if item := re.fullmatch(rf"(?i){_BULLET}(?<=[-*+.) ])(`?#*+\s*+requirement\s*[:：].*)", text):
                if not text.lstrip().startswith("#"):
                    self.removed.append((_quoted_name(item[1]), line))
            elif (not found or line <= found[0].start) and re.match(_NOT_A_REMARK, text):
                self.fault(line, "this item removes nothing; name a requirement as `### Requirement: name`")

    def _read_renames(self, section: Section) -> None:
        items = []
        for line, text in self._numbered_lines(section):
            if found := re.fullmatch(rf"(?i){_BULLET}\**(from|to)\**\s*:\**(.*)", text):
                items.append((found[1].upper(), _quoted_name(found[2]), line))
        for index in range(0, len(items), 2):
            pair = items[index : index + 2]
            _, old, line = pair[0]
            if [word for word, name, _ in pair if name] == ["FROM", "TO"]:
                _, new, _ = pair[1]
                self.renamed.append((old, new, line))
            else:
                self.fault(line, "a rename takes a `FROM:` line, and then a `TO:` line")

    def _check_names(self) -> None:
        named = [(block.name, block.start + 1) for block in (*self.added, *self.modified)] + self.removed
        old_names = [(old, line) for old, _, line in self.renamed]
        # A renamed requirement may be modified, under its new name.
        modified_names = {block.name for block in self.modified}
        new_names = [(new, line) for _, new, line in self.renamed if new not in modified_names]
        seen: Counter[str] = Counter()
        for name, line in sorted(named + old_names + new_names, key=lambda pair: pair[1]):
            seen[name] += 1
            if seen[name] == 2:
                self.fault(line, f"'{name}' is named by two operations")
        if not seen and not self.faults:
            self.fault(None, "it holds no operation, such as `## ADDED Requirements`")
