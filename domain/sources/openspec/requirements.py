"""Finds the sections and requirement blocks of a baseline or a delta spec."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from gatedeck.domain.sources.common.markdown import Heading, Markdown

_NAMED = re.compile(r"(?i)(?:requirement|需求)\s*[:：]\s*(.*)|((?-i:REQ)-[\w-]+\s*[:：].*)")
_SCENARIO = re.compile(r"(?i)(?:scenario|场景)\s*[:：]\s*(.*)")

_MIN_SIMILARITY = 0.8

# These are the levels of headings.
SECTION_LEVEL = 2
REQUIREMENT_LEVEL = 3
_SCENARIO_LEVEL = 4


class Scenario(NamedTuple):
    name: str
    line: int
    has_body: bool


class Block(NamedTuple):
    """Locates a requirement, in rows `start` to `end`. A note under its own `###` may follow, up to `notes_end`."""

    name: str
    start: int
    end: int
    notes_end: int
    scenarios: list[Scenario]
    statement: str


def requirement_name(heading: str) -> str | None:
    found = _NAMED.fullmatch(heading)
    if not found:
        return None
    return (found[1] or found[2] or "").strip()


def resembles(text: str, word: str) -> bool:
    return SequenceMatcher(None, text.casefold(), word.casefold()).ratio() >= _MIN_SIMILARITY


def _trimmed_end(page: Markdown, start: int, end: int) -> int:
    """Moves `end` back over blank lines and comments. The row `start` is always kept."""
    while end > start + 1 and (not page.lines[end - 1].strip() or end - 1 in page.commented):
        end -= 1
    return end


def _end_before(headings: list[Heading], index: int, end: int) -> int:
    """Gives the row of the heading at `index`, or `end` if the headings have run out."""
    return headings[index].row if index < len(headings) else end


def _scenarios(page: Markdown, headings: list[Heading], end: int) -> list[Scenario]:
    scenarios = []
    for index, heading in enumerate(headings):
        if heading.level != _SCENARIO_LEVEL:
            continue
        name = heading.text
        if match := _SCENARIO.fullmatch(name):
            name = match[1].strip()
        body_end = _trimmed_end(page, heading.row, _end_before(headings, index + 1, end))
        scenarios.append(Scenario(name, heading.row + 1, has_body=body_end > heading.row + 1))
    return scenarios


def _block(page: Markdown, heading: Heading, inner: list[Heading], end: int) -> Block:
    start = heading.row
    scenarios = _scenarios(page, inner, end)
    last_scenario = scenarios[-1].line if scenarios else 0
    # A note starts at the first `###` or underlined heading after the last scenario.
    note_starts = [other.row for other in inner if other.level == REQUIREMENT_LEVEL and other.row >= last_scenario]
    note_starts += [row for row in page.underlined if row > start and row > last_scenario]
    own_end = min([end, *note_starts])
    statement = "".join(page.lines[start + 1 : _end_before(inner, 0, end)]).strip()
    name = requirement_name(heading.text) or ""
    return Block(name, start, _trimmed_end(page, start, own_end), _trimmed_end(page, start, end), scenarios, statement)


def blocks(page: Markdown, headings: list[Heading], end: int) -> list[Block]:
    """Finds the requirements among the headings of one section, which ends at row `end`."""
    starts = [
        index
        for index, heading in enumerate(headings)
        if heading.level == REQUIREMENT_LEVEL and requirement_name(heading.text) is not None
    ]
    return [
        _block(page, headings[index], headings[index + 1 : following], _end_before(headings, following, end))
        for index, following in pairwise([*starts, len(headings)])
    ]


class Section(NamedTuple):
    heading: Heading
    inner: list[Heading]
    end: int


def sections(page: Markdown) -> list[Section]:
    """Splits a page at its `#` and `##` headings. What comes before the first gets a heading without text."""
    headings = [Heading(row=-1, level=1, text=""), *page.headings()]
    starts = [index for index, heading in enumerate(headings) if heading.level <= SECTION_LEVEL]
    return [
        Section(headings[index], headings[index + 1 : following], _end_before(headings, following, len(page.lines)))
        for index, following in pairwise([*starts, len(headings)])
    ]
