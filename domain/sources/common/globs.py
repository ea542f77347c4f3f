"""Turns each source's dialect of path patterns into regular expressions."""

import re
from collections.abc import Iterable

from gatedeck.domain.model.definitions import Glob, Globs
from gatedeck.domain.model.patterns import search_prefix
from gatedeck.domain.sources.common.schema import Document, Schema
from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# More than this in one pattern can make a regular expression take minutes.
_MOST_WILDCARDS = 10


class PatternError(ValueError):
    pass


def _check(pattern: str) -> None:
    """Refuse what looks supported and would match nothing."""
    if re.search(r"(?<!\\)\{[^,]*+,.*\}", pattern):
        raise PatternError("braces are not expanded; write one pattern for each choice")
    if "[:" in pattern:
        raise PatternError("named classes are not supported; write a range such as [0-9]")
    if ".." in pattern.split("/"):
        raise PatternError("it must stay inside the workspace")
    if re.search(r"\\[\w]", pattern):
        raise PatternError("folders are separated by `/`")
    if re.search(r"(?<!\\)\[(?!.*\])", pattern):
        raise PatternError("a `[` is not closed")
    check_size(pattern)


def check_size(pattern: str) -> None:
    if len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS:
        raise PatternError(f"it has more than the limit of {_MOST_WILDCARDS} wildcards")


def gitignore_glob(text: str, *, like_git: bool = True) -> Glob:
    """`lib/*` reaches into the folders under `lib` for git, and stops at them for MissionForge."""
    negated = text.startswith("!")
    pattern = text.removeprefix("!").strip()
    _check(pattern)
    if pattern in (".", "./", "/"):
        pattern = "**"
    elif pattern.startswith("./"):
        pattern = pattern[1:]
    try:
        regex, _ = (GitIgnoreSpecPattern if like_git else GitIgnoreBasicPattern).pattern_to_regex(pattern)
        if not isinstance(regex, str):
            raise PatternError("it matches nothing")
        re.compile(regex)
    except (ValueError, re.error) as error:
        raise PatternError(str(error)) from None
    anchored = "/" in pattern.rstrip("/")
    prefix = re.split(r"[*?\[\\]", pattern.lstrip("/"))[0] if anchored else ""
    return Glob(text, regex.replace("(?P<ps_d>/)", "/"), search_prefix(prefix), negated)


def read_globs(document: Document, holder: Schema, key: str, *, like_git: bool = True) -> Globs:
    globs = []
    texts: Iterable[str] = getattr(holder, key) or ()
    for index, text in enumerate(texts):
        try:
            globs.append(gitignore_glob(text, like_git=like_git))
        except PatternError as error:
            document.error(holder.line(key, index), f"bad pattern '{text}' in {key}", str(error))
    if globs and all(glob.negated for glob in globs):
        document.error(holder.line(key), f"{key} only takes away, so it matches nothing", "start it with `**`")
    return tuple(globs)
