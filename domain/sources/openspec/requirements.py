"""Requirement blocks, as baselines and delta specs both have them."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from gatedeck.domain.sources.common.markdown import Heading, Markdown

_NAMED = re.compile(r"(?i)(?:requirement|需求)\s*[:：]\s*(.*)|((?-i:REQ)-[\w-]+\s*[:：].*)")
_SCENARIO = re.compile(r"(?i)(?:scenario|场景)\s*[:：]\s*(.*)")


class Scenario(NamedTuple):
    name: str
    line: int
    has_body: bool


class Block(NamedTuple):
    """Rows `start` to `end` are the requirement. A note under a `###` of its own may follow, up to `notes_end`."""

    name: str
    start: int
    end: int
    notes_end: int
    scenarios: list[Scenario]
    statement: str


def requirement_name(heading: str) -> str | None:
    found = _NAMED.fullmatch(heading)
    return found and (found[1] or found[2] or "").strip()


def resembles(text: str, word: str) -> bool:
    return SequenceMatcher(None, text.casefold(), word.casefold()).ratio() >= 0.8


def _last_filled(page: Markdown, start: int, end: int) -> int:
    while end > start + 1 and (not page.lines[end - 1].strip() or end - 1 in page.commented):
        end -= 1
    return end


def blocks(page: Markdown, headings: list[Heading], end: int) -> list[Block]:
    """The requirements among these headings, which are all of one section. It ends at row `end`."""
    starts = [index for index, one in enumerate(headings) if one.level == 3 and requirement_name(one.text) is not None]
    found = []
    for index, following in zip(starts, [*starts[1:], len(headings)], strict=False):
        start, inner = headings[index].row, headings[index + 1 : following]
        limit = headings[following].row if following < len(headings) else end
        scenarios = [
            Scenario(
                match[1].strip() if (match := _SCENARIO.fullmatch(one.text)) else one.text,
                one.row + 1,
                _last_filled(page, one.row, stop) > one.row + 1,
            )
            for one, stop in zip(inner, [*(other.row for other in inner[1:]), limit], strict=False)
            if one.level == 4
        ]
        last_scenario = scenarios[-1].line if scenarios else 0
        own_end = next((one.row for one in inner if one.level == 3 and one.row >= last_scenario), limit)
        own_end = next((row for row in page.underlined if max(start, last_scenario) < row < own_end), own_end)
        statement = "".join(page.lines[start + 1 : inner[0].row if inner else limit]).strip()
        name = requirement_name(headings[index].text) or ""
        found.append(
            Block(
                name, start, _last_filled(page, start, own_end), _last_filled(page, start, limit), scenarios, statement
            )
        )
    return found


class Section(NamedTuple):
    heading: Heading
    inner: list[Heading]
    end: int


def sections(page: Markdown) -> list[Section]:
    """Each `#` or `##` heading with what is under it. What comes before the first has a heading without text."""
    headings = [Heading(-1, 1, ""), *page.headings()]
    tops = [index for index, one in enumerate(headings) if one.level <= 2]
    return [
        Section(
            headings[index],
            headings[index + 1 : following],
            headings[following].row if following < len(headings) else len(page.lines),
        )
        for index, following in zip(tops, [*tops[1:], len(headings)], strict=True)
    ]
