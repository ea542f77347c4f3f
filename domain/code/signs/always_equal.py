"""A new equality method that is always true, so that any assertion about its object passes."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.parts import span_of
from gatedeck.domain.code.roles import is_product_code
from gatedeck.domain.code.signs.additions import Occurrence, added_occurrences
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, Repository, WarningSign


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    for occurrence in added_occurrences(changes, _always_true):
        yield occurrence.sign(
            "always-equal", f"`{occurrence.text}` is always true, so any comparison passes: compare the values."
        )


def _always_true(source: SourceFile) -> Iterator[Occurrence]:
    if not is_product_code(source.path):
        return
    for definition in source.definitions:
        start = definition.name_node.start_byte
        if definition.function is None or definition.name not in source.equality_methods:
            continue
        statements = source.statements(definition.function.child_by_field_name("body"))
        is_true = statements and re.fullmatch(r"(return )?[Tt]rue;?", source.code_in(span_of(statements[0])))
        if is_true and not source.is_in_inline_test(start):
            yield Occurrence(source, start, definition.name)
