"""Where fences meet each other, or the forbidden paths: on real files, and on files that could be made."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

from gatedeck.domain.model.definitions import Glob, Globs, SubMission
from gatedeck.domain.model.scope import matches
from gatedeck.domain.work.context import MissionContext

_ANY_PATH = "**"
_FILLERS = "xq7_"


class Overlap(NamedTuple):
    """`example` is a path in both fences. Only `concurrent` sub-missions can be worked at the same time."""

    first: str
    second: str
    patterns: list[str]
    example: str
    concurrent: bool


@cache
def _forms(text: str) -> list[list[str]]:
    """A pattern as steps: a character, `?`, a class, `*` or `**`. A name alone is taken where it stands."""
    pattern = text.strip().removeprefix("./")
    floats = "/" not in pattern.rstrip("/") and bool(re.search(r"[*?\[]", pattern))
    pattern = ("**/" if floats else "") + pattern.lstrip("/") + ("**" if pattern.endswith("/") else "")
    variants = {pattern.replace("**/", ""), pattern.replace("**/", "", 1), pattern}
    if not re.search(r"[*.]", pattern.rpartition("/")[2]):
        variants |= {f"{variant}/**" for variant in variants}
    return [re.findall(r"\*\*|\[[^\]]+\]|\\.|.", variant) for variant in sorted(variants, key=len)]


def _accepts(step: str, character: str) -> bool:
    if step in ("*", "?", _ANY_PATH):
        return character != "/" or step == _ANY_PATH
    if step.startswith("[") and len(step) > 1:
        from fnmatch import fnmatchcase

        return fnmatchcase(character, step.replace("[^", "[!"))
    return step[-1] == character


def _common_path(a: list[str], b: list[str]) -> str | None:
    """The shortest path that fits both, found by walking the two patterns side by side."""
    queue, seen = deque([(0, 0, "")]), set()
    while queue:
        i, j, path = queue.popleft()
        unfinished = path[-1:] in ("", "/")
        if (i, j, unfinished) in seen:
            continue
        seen.add((i, j, unfinished))
        if i == len(a) and j == len(b) and not unfinished:
            return path
        repeats = [index < len(steps) and steps[index] in ("*", _ANY_PATH) for steps, index in ((a, i), (b, j))]
        queue.extendleft(([(i + 1, j, path)] if repeats[0] else []) + ([(i, j + 1, path)] if repeats[1] else []))
        if i < len(a) and j < len(b):
            for character in dict.fromkeys((a[i] + b[j]).replace("*", "").replace("?", "") + _FILLERS):
                if _accepts(a[i], character) and _accepts(b[j], character) and not (unfinished and character == "/"):
                    queue.append((i + (not repeats[0]), j + (not repeats[1]), path + character))
                    break
    return None


def _examples(a: Glob, b: Glob) -> Iterator[str]:
    if not (a.negated or b.negated) and (a.prefix.startswith(b.prefix) or b.prefix.startswith(a.prefix)):
        yield from filter(None, (_common_path(x, y) for x in _forms(a.text) for y in _forms(b.text)))


def _fenced_files(context: MissionContext) -> dict[tuple[int, int], str]:
    """For each two positions in the mission whose fences share a real file, one such file."""
    by_holders = {context.fences.containing(path): path for path in context.tree.files(context.checkout.scope())}
    return {
        pair: path
        for bits, path in by_holders.items()
        if bits.bit_count() > 1
        for pair in combinations([n for n in range(bits.bit_length()) if bits >> n & 1], 2)
    }


def _meeting_patterns(subs: tuple[SubMission, ...]) -> Iterator[tuple[int, Glob, int, Glob]]:
    """Patterns of different fences of which one's fixed beginning starts the other's."""
    ordered = sorted((glob.prefix, position, glob) for position, sub in enumerate(subs) for glob in sub.fence or ())
    for index, (prefix, position, glob) in enumerate(ordered):
        for later in range(index + 1, len(ordered)):
            other_prefix, other_position, other = ordered[later]
            if not other_prefix.startswith(prefix):
                break
            if other_position != position:
                yield position, glob, other_position, other


def overlaps(context: MissionContext) -> list[Overlap]:
    subs = context.mission.sub_missions
    if not any(sub.fence for sub in subs):
        return []
    examples = _fenced_files(context)
    patterns: dict[tuple[int, int], set[str]] = defaultdict(set)
    for i, a, j, b in _meeting_patterns(subs):
        both, pair = (1 << i) | (1 << j), (min(i, j), max(i, j))
        for path in _examples(a, b):
            if context.fences.containing(path) & both == both:
                if pair not in examples or examples[pair] in context.checkout.metadata:
                    examples[pair] = path
                patterns[pair] |= {a.text, b.text}
                break
    return [
        Overlap(subs[i].id, subs[j].id, sorted(patterns[i, j]), path, not int(subs[j].upstream, 16) >> i & 1)
        for (i, j), path in sorted(examples.items())
    ]


def wholly_forbidden(allowed: Glob, forbidden: Globs) -> bool:
    """Whether the pattern allows nothing but forbidden paths. A forbidden corner of a fence is no conflict."""
    samples = [
        "".join(
            {"*": filler, "?": filler, _ANY_PATH: deep}.get(step, step[1] if len(step) > 1 else step) for step in form
        )
        for form in _forms(allowed.text)
        for filler, deep in (("x", "x"), ("q", "q/q"))
    ]
    samples = [path for path in samples if matches([allowed], path)]
    return bool(samples) and all(matches(forbidden, path) for path in samples)
