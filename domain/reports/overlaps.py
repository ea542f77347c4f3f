"""Finds where fences overlap each other or the forbidden paths, on real files and on files that could be made."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

from gatedeck.domain.model.definitions import Glob, Globs, SubMission
from gatedeck.domain.model.patterns import matches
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
    """Splits each variant of a pattern into steps: a character, `?`, a class, `*` or `**`.

    A bare name without wildcards is matched only where it stands, not in every folder.
    """
    pattern = text.strip().removeprefix("./")
    matches_anywhere = "/" not in pattern.rstrip("/") and bool(re.search(r"[*?\[]", pattern))
    is_folder = pattern.endswith("/")
    pattern = pattern.lstrip("/")
    if matches_anywhere:
        pattern = f"**/{pattern}"
    if is_folder:
        pattern += "**"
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
    """Finds the shortest path that fits both patterns, by walking them side by side."""
    queue = deque([(0, 0, "")])
    seen = set()
    while queue:
        i, j, path = queue.popleft()
        unfinished = path[-1:] in ("", "/")
        if (i, j, unfinished) in seen:
            continue
        seen.add((i, j, unfinished))
        if i == len(a) and j == len(b) and not unfinished:
            return path
        a_repeats = i < len(a) and a[i] in ("*", _ANY_PATH)
        b_repeats = j < len(b) and b[j] in ("*", _ANY_PATH)
        if a_repeats:
            queue.appendleft((i + 1, j, path))
        if b_repeats:
            queue.appendleft((i, j + 1, path))
        if i < len(a) and j < len(b):
            for character in dict.fromkeys((a[i] + b[j]).replace("*", "").replace("?", "") + _FILLERS):
                if _accepts(a[i], character) and _accepts(b[j], character) and not (unfinished and character == "/"):
                    next_i = i if a_repeats else i + 1
                    next_j = j if b_repeats else j + 1
                    queue.append((next_i, next_j, path + character))
                    break
    return None


def _examples(a: Glob, b: Glob) -> Iterator[str]:
    if not (a.negated or b.negated) and (a.prefix.startswith(b.prefix) or b.prefix.startswith(a.prefix)):
        yield from filter(None, (_common_path(x, y) for x in _forms(a.text) for y in _forms(b.text)))


def _fenced_files(context: MissionContext) -> dict[tuple[int, int], str]:
    """Gives one shared file for each pair of positions in the mission whose fences share a real file."""
    by_fences = {context.fences.containing(path): path for path in context.tree.files(context.checkout.scope())}
    shared = {}
    for bits, path in by_fences.items():
        if bits.bit_count() > 1:
            positions = [n for n in range(bits.bit_length()) if bits >> n & 1]
            for first, second in combinations(positions, 2):
                shared[first, second] = path
    return shared


def _meeting_patterns(subs: tuple[SubMission, ...]) -> Iterator[tuple[int, Glob, int, Glob]]:
    """Gives the pairs of patterns from different fences in which one's fixed prefix starts the other's."""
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
        both = (1 << i) | (1 << j)
        pair = (min(i, j), max(i, j))
        for path in _examples(a, b):
            if context.fences.containing(path) & both == both:
                if pair not in examples or examples[pair] in context.checkout.metadata:
                    examples[pair] = path
                patterns[pair] |= {a.text, b.text}
                break
    found = []
    for (i, j), path in sorted(examples.items()):
        is_upstream = int(subs[j].upstream, 16) >> i & 1
        found.append(Overlap(subs[i].id, subs[j].id, sorted(patterns[i, j]), path, concurrent=not is_upstream))
    return found


def _sample_path(form: list[str], name: str, path: str) -> str:
    """Builds a path from a pattern's steps, with `name` for `*` and `?`, and `path` for `**`."""
    parts = []
    for step in form:
        if step == _ANY_PATH:
            parts.append(path)
        elif step in ("*", "?"):
            parts.append(name)
        elif len(step) > 1:
            # This is the first character of a class, or an escaped character.
            parts.append(step[1])
        else:
            parts.append(step)
    return "".join(parts)


def wholly_forbidden(allowed: Glob, forbidden: Globs) -> bool:
    """Tells whether the pattern allows only forbidden paths. A fence that is only partly forbidden is no conflict."""
    samples = []
    for form in _forms(allowed.text):
        samples += [_sample_path(form, "x", "x"), _sample_path(form, "q", "q/q")]
    samples = [path for path in samples if matches([allowed], path)]
    return bool(samples) and all(matches(forbidden, path) for path in samples)
