"""Finds the words in which a changed line differs from its other version."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

_MOST_WORDS = 300
# Two lines that share less than this are not versions of each other, and marks on them would be noise.
_LEAST_SHARE = 0.4


@lru_cache(2000)
def changed_ranges(line: str, other: str) -> list[tuple[int, int]]:
    """Gives the start and the end of each run of characters that only `line` has."""
    words, others = (re.findall(r"\w+|\s+|.", text) for text in (line, other))
    if not others or max(len(words), len(others)) > _MOST_WORDS:
        return []
    ranges = []
    for tag, start, end, _, _ in SequenceMatcher(None, words, others, autojunk=False).get_opcodes():
        if tag != "equal" and end > start:
            ranges.append((len("".join(words[:start])), len("".join(words[:end]))))
    shared = len(line.strip()) - sum(end - start for start, end in ranges)
    return ranges if shared >= _LEAST_SHARE * min(len(line.strip()), len(other.strip())) else []
