"""Says what patterns mean for a folder whose files are not known, such as a submodule.

The answers depend on the patterns alone, so they are the same in every clone.
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from gatedeck.domain.model.definitions import Glob, Globs
from gatedeck.domain.model.patterns import exact_glob, last_match, matches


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
