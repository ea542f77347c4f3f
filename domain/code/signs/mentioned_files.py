"""Finds the files that added code names, in a string or an import."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Kind
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange


def mentioned_files(changes: Sequence[FileChange], candidates: Iterable[str]) -> list[tuple[str, str, int]]:
    """Gives each candidate path that the added code names, with the path and the line that name it."""
    by_ending = defaultdict(list)
    for candidate in candidates:
        for ending in _endings(candidate):
            by_ending[ending].append(candidate)
    if not by_ending:
        return []
    known = {mention for change in changes for mention, _ in _mentions(parse(change.path, change.old))}
    found: dict[tuple[str, str], int] = {}
    for change in changes:
        source = parse(change.path, change.new)
        for mention, position in _mentions(source):
            if mention in known:
                continue
            for candidate in by_ending.get(mention, ()):
                if candidate != change.path:
                    found.setdefault((candidate, change.path), source.line_at(position))
    return [(candidate, path, line) for (candidate, path), line in found.items()]


def _endings(path: str) -> Iterator[str]:
    """The ways in which code can name a file: by its last parts, or as a module."""
    parts = path.split("/")
    # A dependency's files are installed, and have every common name.
    if {"node_modules", "site-packages", "__pycache__"}.isdisjoint(parts):
        yield from (
            "/".join(parts[start:]) for start in range(len(parts)) if "." in parts[-1] or len(parts) - start > 1
        )
        module = re.sub(r"(/(__init__|index|mod))?\.(py|[cm]?[jt]sx?|rs|java|json)$|/[^/]+\.go$", "", path)
        if module != path:
            names = module.split("/")
            yield from ("module " + "/".join(names[start:]) for start in range(max(len(names) - 1, 1)))


def _mentions(source: SourceFile) -> Iterator[tuple[str, int]]:
    for token in source.tokens:
        if token.kind is Kind.STRING and 0 < len(token.text) < 300:
            yield re.sub(r"^(\.{0,2}/)+", "", token.text), token.start
    for module, position in source.imported_modules():
        yield "module " + posixpath.normpath(module), position
