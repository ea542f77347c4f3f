"""New code that asks whether it is under test."""

from collections.abc import Iterator, Sequence

from gatedeck.domain.code.roles import is_product_code, is_settings_file
from gatedeck.domain.code.signs.additions import Occurrence, added_occurrences
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import FileChange, Repository, WarningSign


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    for occurrence in added_occurrences(changes, _questions):
        message = f"`{occurrence.text}` lets the code behave differently under test: let the tests run the real code."
        yield occurrence.sign("under-test", message)


def _questions(source: SourceFile) -> Iterator[Occurrence]:
    if not is_product_code(source.path) or is_settings_file(source.path) or ".config." in source.path:
        return
    for span in source.search(source.under_test_pattern):
        if not source.is_in_inline_test(span.start):
            yield Occurrence(source, span.start, source.code_in(span))
