"""Reads a delta spec. Whatever looks like an operation and would be passed over is a fault."""

import re
from collections import Counter

from gatedeck.domain.model.deltas import BROKEN, DOUBT, Fault
from gatedeck.domain.sources.common.markdown import Markdown
from gatedeck.domain.sources.openspec.requirements import Block, Section, blocks, requirement_name, resembles, sections

OPERATIONS = ("ADDED", "MODIFIED", "REMOVED", "RENAMED")
_BULLET = r"\s*+(?:[-*+]|\d+[.)])?\s*+"
_NOT_A_REMARK = r"(?i)(?:[-*+]|\d+[.)])\s+(?![*_(]*(?:reason|migration|note|none|n/a|no)\b)\S"


def operation_of(heading: str) -> str | None:
    found = re.fullmatch(r"(?i)(added|modified|removed|renamed)\s+requirements?:?", heading)
    return found[1].upper() if found else None


def _quoted_name(text: str) -> str:
    """A requirement as a list item names it: by its whole heading, or by its name alone."""
    bare = text.strip().removeprefix("`").removesuffix("`") if text.strip().startswith("`") else text.strip()
    return requirement_name(bare.lstrip("# ")) or bare


class Delta:
    def __init__(self, file: str, page: Markdown) -> None:
        self.file, self.page = file, page
        self.added: list[Block] = []
        self.modified: list[Block] = []
        # Names, each with its line.
        self.removed: list[tuple[str, int]] = []
        self.renamed: list[tuple[str, str, int]] = []
        self.purpose = ""
        # Filled in by publishing: see `DeltaState.replaces`.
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
        operation = operation_of(heading.text) if heading.level == 2 else None
        found = blocks(self.page, section.inner, section.end)
        if operation is None:
            first, _, rest = heading.text.partition(" ")
            meant = resembles(rest, "requirements") and next(
                (name for name in OPERATIONS if resembles(first, name)), None
            )
            meant = meant or (first.upper() in OPERATIONS and not rest and first.upper())
            if meant:
                self.fault(
                    heading.row + 1,
                    f"'{heading.text}' is no section of a delta; did you mean '## {meant} Requirements'?",
                )
            elif found or requirement_name(heading.text):
                self.fault(
                    (found[0].start if found else heading.row) + 1,
                    "this requirement is under no ADDED, MODIFIED or REMOVED section",
                )
            elif heading.text.lower() == "purpose":
                self.purpose = "".join(self.page.lines[heading.row + 1 : section.end]).strip()
            return
        self._check_headings(section)
        before = len(self.removed) + len(self.renamed)
        if operation == "RENAMED":
            self._read_renames(section)
        elif operation == "REMOVED":
            self._read_removals(section, found)
        else:
            (self.added if operation == "ADDED" else self.modified).extend(found)
            for block in found:
                self._check_block(block)
        text = " ".join(line for _, line in self._rows(section)).strip(" \t\r\n-*_().")
        has_operations = len(self.removed) + len(self.renamed) > before or (found and operation != "RENAMED")
        if not has_operations and text and not re.match(r"(?i)(none|n/a|no)\b", text):
            self.fault(
                heading.row + 1, f"nothing under '{heading.text}' names a requirement as `### Requirement: name`"
            )

    def _rows(self, section: Section) -> list[tuple[int, str]]:
        rows = range(section.heading.row + 1, section.end)
        return [(row + 1, self.page.lines[row].rstrip()) for row in rows if self.page.is_structure(row)]

    def _check_headings(self, section: Section) -> None:
        for row, level, text in section.inner:
            word = re.split(r"[\s:：]", text)[0]
            if operation_of(text):
                self.fault(row + 1, f"'{text}' must be a `##` heading")
            elif resembles(word, "requirement") and (level != 3 or not requirement_name(text)):
                self.fault(row + 1, f"'{text}' is not a requirement's heading; did you mean `### Requirement: name`?")
            elif resembles(word, "scenario") and level == 3:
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
        for line, text in self._rows(section):
            if item := re.fullmatch(rf"(?i){_BULLET}(?<=[-*+.) ])(`?#*+\s*+requirement\s*[:：].*)", text):
                self.removed += [(_quoted_name(item[1]), line)] if not text.lstrip().startswith("#") else []
            elif (not found or line <= found[0].start) and re.match(_NOT_A_REMARK, text):
                self.fault(line, "this item removes nothing; name a requirement as `### Requirement: name`")

    def _read_renames(self, section: Section) -> None:
        ends = [
            (found[1].upper(), _quoted_name(found[2]), line)
            for line, text in self._rows(section)
            if (found := re.fullmatch(rf"(?i){_BULLET}\**(from|to)\**\s*:\**(.*)", text))
        ]
        for index in range(0, len(ends), 2):
            pair = ends[index : index + 2]
            if [word for word, name, _ in pair if name] == ["FROM", "TO"]:
                self.renamed.append((pair[0][1], pair[1][1], pair[0][2]))
            else:
                self.fault(pair[0][2], "a rename takes a `FROM:` line, and then a `TO:` line")

    def _check_names(self) -> None:
        named = [(block.name, block.start + 1) for block in (*self.added, *self.modified)] + self.removed
        olds = [(old, line) for old, _, line in self.renamed]
        # A renamed requirement may be modified, under its new name.
        news = [(new, line) for _, new, line in self.renamed if new not in {block.name for block in self.modified}]
        seen: Counter[str] = Counter()
        for name, line in sorted(named + olds + news, key=lambda pair: pair[1]):
            seen[name] += 1
            if seen[name] == 2:
                self.fault(line, f"'{name}' is named by two operations")
        if not seen and not self.faults:
            self.fault(None, "it holds no operation, such as `## ADDED Requirements`")
