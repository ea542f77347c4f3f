"""Follows code that a change has moved to another file or folder, so that the old tests can still import it."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Span, span_of
from gatedeck.domain.code.roles import is_code, is_test_file, is_test_module
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange


class Moves(NamedTuple):
    """The words by which an import names the places that code has left, and those where it now is."""

    sources: frozenset[str]
    destinations: frozenset[str]


def _words_for(path: str) -> set[str]:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    # These are imported by their folder's name.
    if stem in ("__init__", "index", "mod") or name.endswith(".go"):
        return {posixpath.basename(folder)}
    return {stem}


def _defined(path: str, text: str | None) -> set[str]:
    return {definition.name for definition in parse(path, text).definitions}


def find_moves(changes: Sequence[FileChange]) -> Moves:
    code = [change for change in changes if is_code(change.path) and not is_test_file(change.path)]
    left = {path: _defined(path, old) - _defined(path, new) for path, old, new in code}
    arrived = {path: _defined(path, new) - _defined(path, old) for path, old, new in code}
    moved = set().union(*left.values()) & set().union(*arrived.values())
    return Moves(
        frozenset(word for path in left if left[path] & moved for word in _words_for(path)),
        frozenset(word for path in arrived if arrived[path] & moved for word in _words_for(path)),
    )


def _imports_of(source: SourceFile, words: frozenset[str]) -> list[Span]:
    found = []
    for node in source.root.children if source.root else ():
        text = source.data[node.start_byte : node.end_byte].decode(errors="replace")
        is_import = node.type in source.import_types or re.match(r"(const|let|var) [^=]*= *require\(", text)
        if is_import and not words.isdisjoint(re.findall(r"[\w-]+", text)):
            found.append(span_of(node))
    return found


def with_moved_imports(path: str, old: str, new: str, moves: Moves) -> str:
    """Gives the old version of a test file, with its imports of moved code as the new version has them."""
    before, now = parse(path, old), parse(path, new)
    outdated, current = _imports_of(before, moves.sources), _imports_of(now, moves.sources | moves.destinations)
    if not (outdated and current):
        return old
    data = before.data
    for span in reversed(outdated):
        imports = [now.data[one.start : one.end] for one in current] if span == outdated[0] else []
        data = data[: span.start] + b"\n".join(imports) + data[span.end :]
    return data.decode(errors="replace")


def with_moved_modules(changes: Sequence[FileChange], current_files: Sequence[str]) -> list[FileChange]:
    """Gives a test module that has moved with the code beside it as one changed file, at its new path."""
    folders_left = {posixpath.dirname(path) for path, _, new in changes if new is None and not is_test_file(path)}
    folders_left -= {posixpath.dirname(path) for path in current_files}
    gone = [one for one in changes if one.new is None and is_test_module(one.path)]
    by_name = {posixpath.basename(one.path): one for one in gone if posixpath.dirname(one.path) in folders_left}
    result = list(changes)
    for change in changes:
        if change.old is None and (earlier := by_name.pop(posixpath.basename(change.path), None)):
            result.remove(earlier)
            result[result.index(change)] = change._replace(old=earlier.old)
    return result
