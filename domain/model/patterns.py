"""Matches paths and folders against patterns."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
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


# Folders whose files are not known, such as submodules. The patterns alone decide, so every clone agrees.


def is_anchored(glob: Glob) -> bool:
    """Tells whether the pattern starts at the workspace's root, rather than matching at any depth."""
    pattern = glob.text.removeprefix("!").strip()
    return "/" in pattern.rstrip("/") and not pattern.startswith("**/")


def _matches_every_file(glob: Glob, folder: str) -> bool:
    # No pattern can spell a NUL, so one that matches these names matches any.
    return all(last_match([glob], f"{folder}/{name}") for name in ("\0\0", "\0/\0/\0"))


def _may_match_a_file(glob: Glob, folder: str) -> bool:
    start = f"{folder.lower()}/"
    if not (start.startswith(glob.prefix) or glob.prefix.startswith(start)):
        return False
    if not is_anchored(glob):
        return True
    pattern = glob.text.removeprefix("!").strip().removeprefix("./").strip("/").lower()
    for part, name in zip(pattern.split("/"), folder.lower().split("/"), strict=False):
        # The syntax that `fnmatch` does not share with every dialect is taken to match.
        if re.search(r"\*\*|[\[{\\]", part):
            return True
        if not fnmatchcase(name, part):
            return False
    return pattern.count("/") > folder.count("/") or _matches_every_file(glob, folder)


def may_match_inside(globs: Globs, folder: str) -> bool:
    """Tells whether the patterns could match some file in the folder."""
    for glob in reversed(globs):
        if glob.negated and _matches_every_file(glob, folder):
            return False
        if not glob.negated and _may_match_a_file(glob, folder):
            return True
    return False


def matches_all_inside(globs: Globs, folder: str) -> bool:
    """Tells whether the patterns match every file that the folder could have."""
    for glob in reversed(globs):
        if glob.negated and _may_match_a_file(glob, folder):
            return False
        if not glob.negated and _matches_every_file(glob, folder):
            return True
    return False


def with_submodules(globs: Globs, submodules: Iterable[str], *, only_whole: bool = False) -> Globs:
    """Makes the patterns match the path of each submodule that they could match inside, and that of no other.

    With `only_whole`, they must match all that is inside it.
    """
    is_meant = matches_all_inside if only_whole else may_match_inside
    added = []
    for path in submodules:
        wanted = is_meant(globs, path)
        if wanted != matches(globs, path):
            added.append(exact_glob(path)._replace(negated=not wanted, origin="a submodule"))
    return (*globs, *added)
