"""A new function that nothing uses, not even a test."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Kind, span_of
from gatedeck.domain.code.renames import find_renames
from gatedeck.domain.code.roles import is_product_code
from gatedeck.domain.code.signs.additions import Occurrence
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

UNUSED_FUNCTION = "unused-function"
# Describing a function is not using it.
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_WORD = re.compile(r"[\w$]+")


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    known = {one.name for change in changes for one in parse(change.path, change.old).definitions}
    known.update(find_renames(changes).values())
    for change in changes:
        if not is_product_code(change.path):
            continue
        source = parse(change.path, change.new)
        for definition in source.definitions:
            name, start = definition.name, definition.name_node.start_byte
            if definition.function is None or name in known or source.is_in_inline_test(start):
                continue
            if source.is_called_implicitly(definition) or _is_used(source, name, repository):
                continue
            message = f"Nothing uses the new function `{name}`, not even a test: test it, call it or remove it."
            yield Occurrence(source, start, name).sign(UNUSED_FUNCTION, message)


def _is_used(source: SourceFile, name: str, repository: Repository) -> bool:
    if name in _used_names(source):
        return True
    paths = [path for path in repository.files_with(name) if not path.endswith(_PROSE)]
    return any(name in _used_names(parse(path, repository.text(path))) for path in paths)


@lru_cache(maxsize=64)
def _used_names(source: SourceFile) -> set[str]:
    if source.root is None:
        # Such as a template, or a manifest that names an entry point.
        return set(_WORD.findall(source.text))
    # A function's definition is no use of it, and nor is a call to itself.
    own = defaultdict(list)
    for definition in source.definitions:
        if definition.function:
            own[definition.name].append(span_of(definition.node))
    names = {word for test in source.tests for word in _WORD.findall(test.examples)}
    for token in source.tokens:
        if token.kind is Kind.STRING:
            # A string without spaces may be looked up, as by `getattr`.
            if " " not in token.text:
                names.update(_WORD.findall(token.text))
        elif not any(span.contains(token.start) for span in own.get(token.text, ())):
            names.add(token.text)
    return names
