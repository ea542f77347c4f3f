"""Separates the tests that stand in a source file from its code."""

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.meaning import meaning_of_nodes
from gatedeck.domain.code.parts import apply_edits
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.digest import digest


def with_tests_of(path: str, code: str, tests: str) -> str:
    """The file `code`, with the inline tests of the version `tests`. It is `code` itself if they mean the same."""
    target, origin = parse(path, code), parse(path, tests)
    if target.root is None or origin.root is None:
        return code
    edits = []
    if _item_meanings(target) != _item_meanings(origin):
        edits += target.replace_inline_test_items(origin)
    wanted = origin.documentation()
    for key, place in target.documentation().items():
        if key in wanted and wanted[key].examples != place.examples:
            edits.append(target.replace_documentation(place.span, origin.text_in(wanted[key].span)))
    if not edits:
        return code
    return apply_edits(target.data, edits)


def code_meaning(path: str, text: str) -> str:
    """Like `meaning_of`, but without inline tests and docstrings."""
    source = parse(path, text)
    if source.root is None:
        return digest(source.text)
    test_nodes = [node for item in source.inline_test_items() for node in item]
    return meaning_of_nodes(source, source.root.children, without=test_nodes)


def _item_meanings(source: SourceFile) -> list[str]:
    return sorted(meaning_of_nodes(source, item) for item in source.inline_test_items())
