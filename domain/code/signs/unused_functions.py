"""A new function that nothing uses, not even a test."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Definition, Kind, span_of
from gatedeck.domain.code.renames import find_renames
from gatedeck.domain.code.roles import is_product_code
from gatedeck.domain.code.signs.additions import Finding
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, Repository, WarningSign

# Describing a function is not using it.
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")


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
            if source.is_called_implicitly(definition) or _is_used(source, definition, repository):
                continue
            message = f"Nothing uses the new function `{name}`, not even a test: test it, call it or remove it."
            yield Finding(source, start, name).sign("unused-function", message)


def _is_used(source: SourceFile, definition: Definition, repository: Repository) -> bool:
    if _uses(source, definition.name):
        return True
    for path in repository.files_with(definition.name):
        if (
            path != source.path
            and not path.endswith(_PROSE)
            and _uses(parse(path, repository.text(path)), definition.name)
        ):
            return True
    return False


def _uses(source: SourceFile, name: str) -> bool:
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    if source.root is None:
        # Such as a template, or a manifest that names an entry point.
        return bool(word.search(source.text))
    # Its definition is no use of it, and nor is a call to itself.
    own = [span_of(one.node) for one in source.definitions if one.name == name and one.function]
    for token in source.tokens:
        if name not in token.text or any(span.contains(token.start) for span in own):
            continue
        # A string without spaces may be looked up, as by `getattr`.
        if token.text == name or (token.kind is Kind.STRING and " " not in token.text and word.search(token.text)):
            return True
    return any(word.search(test.examples) for test in source.tests)
