"""Matches paths against patterns."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from gatedeck.domain.model.definitions import Glob, Globs
from gatedeck.domain.model.metadata import Metadata


def search_prefix(beginning: str) -> str:
    """Makes a `Glob.prefix`. It stops at the first character outside ASCII, where letter case is not simple."""
    return re.split(r"[^\x00-\x7f]", beginning)[0].lower()


def folder_glob(folder: str) -> Glob:
    start = f"{folder}/" if folder else ""
    return Glob(f"{start}**", f"^{re.escape(start)}", search_prefix(start))


def literal_glob(path: str) -> Glob:
    """One file, or one folder with all that is in it."""
    return Glob(path, f"^{re.escape(path)}(?:/|$)", search_prefix(path))


def exact_glob(path: str) -> Glob:
    """One path, without anything inside it."""
    return Glob(path, rf"^{re.escape(path)}\Z", search_prefix(path))


@cache
def _matcher(regex: str) -> Callable[[str], object]:
    return re.compile(regex, re.DOTALL).search


def last_match(globs: Iterable[Glob], path: str) -> Glob | None:
    """Finds the last pattern that matches the path, which is the one that decides."""
    found = None
    folded = path.lower()
    for glob in globs:
        if folded.startswith(glob.prefix) and _matcher(glob.regex)(path):
            found = glob
    return found


def matches(globs: Iterable[Glob], path: str) -> bool:
    glob = last_match(globs, path)
    return glob is not None and not glob.negated


def matches_explicitly(globs: Globs, path: str, metadata: Metadata) -> bool:
    """Works like `matches`, but a pattern matches metadata only if it mentions it by name."""
    if mention := metadata.name_of(path):
        return matches((glob for glob in globs if glob.negated or mention in glob.text), path)
    return matches(globs, path)


def forbids(globs: Globs, path: str, metadata: Metadata, ignores_case: Callable[[], bool]) -> bool:
    """Matches forbidden paths. On a disk that ignores case, writing `.ENV` changes `.env`.

    `ignores_case` may ask git, so it is called only where case decides.
    """
    if matches_explicitly(globs, path, metadata):
        return True
    return matches_explicitly(_in_any_case(globs), path, metadata) and ignores_case()


@cache
def _in_any_case(globs: Globs) -> Globs:
    return tuple(glob._replace(regex=f"(?i:{glob.regex})") for glob in globs)
