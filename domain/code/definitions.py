"""The tests that a file defines, and what a whole file means."""

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.meaning import meaning_of_nodes, meaning_of_test
from gatedeck.domain.code.parts import Span, TestCode
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.types import TestDefinition
from gatedeck.domain.digest import digest


def tests_in(path: str, text: str) -> list[TestDefinition]:
    source = parse(path, text)
    return [describe_test(source, test) for test in source.tests]


def describe_test(source: SourceFile, test: TestCode) -> TestDefinition:
    start = test.span.start
    indent = source.text_in(Span(source.line_start(start), start))
    text = source.text_in(test.span)
    if indent.isspace():
        text = indent + text
    return TestDefinition(source.path, test.name, source.line_at(start), text, meaning_of_test(source, test))


def meaning_of(path: str, text: str) -> str:
    """A digest of a file that comments and reformatting do not change. Directives and documentation tests count."""
    source = parse(path, text)
    if source.root is None:
        return digest(source.text)
    examples = [test.examples for test in source.tests if test.examples]
    return digest(meaning_of_nodes(source, source.root.children, docstrings=True), examples)
