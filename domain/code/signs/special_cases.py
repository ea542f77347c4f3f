"""A new branch that recognises a test's input, and answers with the value that the test expects."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import Kind, Span, Token, span_of
from gatedeck.domain.code.roles import is_product_code, is_test_file
from gatedeck.domain.code.signs.additions import Occurrence, added_occurrences, function_at
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import parts_of
from gatedeck.domain.code.types import FileChange, Repository, WarningSign
from tree_sitter import Node

# Honest code has branches on these everywhere.
_COMMON_VALUES = {"", "0", "1", "2", "0.0", "true", "false", "True", "False", "None", "null", "nil", "undefined"}
_EQUALITY = {"==", "===", "in", "equals", "Equal", "DeepEqual", "includes"}
# An input and its expected value stand within this many tokens of each other.
_DISTANCE = 40
_MOST_FILES = 30


class _Branch(NamedTuple):
    inputs: frozenset[str]
    results: frozenset[str]


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    old_texts = {change.path: change.old for change in changes}
    branches: dict[tuple[SourceFile, int], _Branch] = {}

    def occurrences(source: SourceFile) -> Iterator[Occurrence]:
        for position, branch in _literal_branches(source):
            branches[source, position] = branch
            text = f"{', '.join(sorted(branch.inputs))} -> {', '.join(sorted(branch.results))}"
            function = function_at(source, position)
            if function is not None:
                yield Occurrence(source, position, text, function.name)

    for occurrence in added_occurrences(changes, occurrences):
        branch = branches[occurrence.source, occurrence.position]
        path = _test_with(branch, occurrence.context, old_texts, repository)
        if path is not None:
            message = (
                f"This branch answers a test in {path} by its own values ({occurrence.text}): solve the general case."
            )
            yield occurrence.sign("special-case", message)


def _test_with(branch: _Branch, function: str, old_texts: dict[str, str | None], repository: Repository) -> str | None:
    """The path of a test that has the branch's inputs and its results."""
    paths = repository.files_with(function)
    # A test may reach the function through others. That shows only where the values are too rare for chance.
    if branch.results - _COMMON_VALUES:
        paths = [*paths, *repository.files_with(max(sorted(branch.inputs), key=len))]
    # A new test of a new rule has the rule's values too, so it counts only if several inputs are picked out at once.
    counts_new_tests = len(branch.inputs - _COMMON_VALUES) > 1 and bool(branch.results - _COMMON_VALUES)
    for path in sorted(dict.fromkeys(paths), key=lambda path: not is_test_file(path))[:_MOST_FILES]:
        text = old_texts[path] if path in old_texts and not counts_new_tests else repository.text(path)
        if _has_values(_test_tokens(parse(path, text)), branch):
            return path
    return None


def _test_tokens(source: SourceFile) -> list[Token]:
    if is_test_file(source.path):
        return source.tokens
    return [token for test in source.tests for token in source.tokens_in(test.span)]


def _has_values(tokens: list[Token], branch: _Branch) -> bool:
    # A test may assert a boolean without writing it.
    wanted = branch.inputs | (branch.results - {"true", "false", "True", "False"})
    for index, token in enumerate(tokens):
        if token.text in branch.inputs and wanted <= _literals(tokens[max(index - _DISTANCE, 0) : index + _DISTANCE]):
            return True
    return False


def _literal_branches(source: SourceFile) -> Iterator[tuple[int, _Branch]]:
    """The branches that compare with literals, and give nothing but literals."""
    if not is_product_code(source.path):
        return
    for node in source.nodes(*source.branch_types):
        parts = _condition_and_result(node)
        if parts is None or source.is_in_inline_test(node.start_byte):
            continue
        condition, result = source.tokens_in(parts[0]), source.tokens_in(parts[1])
        words = {token.text for token in condition}
        is_case = not node.type.startswith(("if", "elif", "conditional", "ternary"))
        # Any of several values is a rule, and `typeof x === "string"` is about a type.
        if not (is_case or words & _EQUALITY) or words & {"typeof", "or", "||", "|"}:
            continue
        branch = _Branch(_literals(condition), _literals(result))
        if branch.inputs - _COMMON_VALUES and branch.results - branch.inputs and _is_fixed_answer(result):
            yield node.start_byte, branch


def _condition_and_result(node: Node) -> tuple[Span, Span] | None:
    parts = parts_of(node)
    if len(parts) < 2:
        return None
    if node.type == "conditional_expression":
        return span_of(parts[1]), span_of(parts[0])
    condition, result = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
    if condition is not None and result is not None:
        return span_of(condition), span_of(result)
    first_result = result or parts[1]
    return Span(node.start_byte, first_result.start_byte), span_of(first_result, parts[-1])


def _is_fixed_answer(tokens: list[Token]) -> bool:
    """Whether it computes nothing. Constructors, such as `Some(1)`, and an assignment's target are allowed."""
    texts = [token.text for token in tokens]
    if {"raise", "throw"} & set(texts):
        return False
    if texts.count("=") == 1:
        tokens = tokens[texts.index("=") :]
    return all(
        token.kind is not Kind.NAME or re.match(r"[A-Z][a-z]|to_string$|to_owned$|into$|vec$", token.text)
        for token in tokens
    )


def _literals(tokens: list[Token]) -> frozenset[str]:
    return frozenset(token.text for token in tokens if token.kind in (Kind.STRING, Kind.CONSTANT))
