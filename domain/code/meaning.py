"""Digests of code that its comments and its formatting do not change."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from gatedeck.domain.code.parts import Kind, Span, TestCode, Token
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import is_comment, text_of
from gatedeck.domain.digest import digest
from tree_sitter import Node

# The nesting of the nodes says all that these do.
_LAYOUT = ("(", ")", ";", "")
_LAYOUT_TYPES = ("line_continuation", "string_start", "string_end", "empty_statement")
_CLOSERS = (")", "]", "}", ">")


def meaning_of_nodes(
    source: SourceFile, nodes: Iterable[Node], without: Collection[Node] = (), docstrings: bool = False
) -> str:
    return digest(list(_outline(source, list(nodes), set(without), docstrings)))


def meaning_of_test(source: SourceFile, test: TestCode) -> str:
    if test.examples:
        return digest(test.examples)
    return meaning_of_nodes(source, test.nodes, [test.name_node] if test.name_node else [])


def _outline(source: SourceFile, nodes: list[Node], without: set[Node], docstrings: bool) -> Iterator[str]:
    """The tokens that count, with a mark where each node opens and closes."""
    pending = _significant(source, nodes, without)[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif token := source.token_of(node):
            yield from _token_words(source, node, token, docstrings)
        elif (joined := source.joined_string(node)) is not None:
            yield f"string {joined}"
        elif source.is_wrapper(node):
            pending.extend(reversed(_significant(source, source.meaningful_children(node), without)))
        else:
            yield "open " + source.equivalent_types.get(node.type, node.type)
            pending.append("close")
            pending.extend(reversed(_significant(source, source.meaningful_children(node), without)))


def _token_words(source: SourceFile, node: Node, token: Token, docstrings: bool) -> Iterator[str]:
    if token.kind is Kind.DOCSTRING:
        if docstrings:
            yield " ".join(["docstring", *token.text.split()])
    elif node.type == "jsx_text":
        yield from token.text.split()
    elif token.kind is Kind.STRING:
        is_bytes = text_of(node).lower().startswith(("b", "rb")) and node.type in source.string_types
        yield f"{'bytes' if is_bytes else 'string'} {token.text}"
    elif token.text not in _LAYOUT and node.type not in _LAYOUT_TYPES:
        yield token.text


def _significant(source: SourceFile, children: list[Node], without: set[Node]) -> list[Node | str]:
    """Drops comments and a trailing comma, and sorts each run of imports."""
    kept = [
        child for child in children if child not in without and (not is_comment(child) or source.is_directive(child))
    ]
    if kept and kept[-1].type == ",":
        del kept[-1]
    elif len(kept) > 1 and kept[-2].type == "," and kept[-1].type in _CLOSERS:
        del kept[-2]
    result: list[Node | str] = []
    for is_import, run in groupby(kept, key=lambda child: child.type in source.import_types):
        if is_import:
            result += sorted({entry for statement in run for entry in _import_entries(source, statement)})
        else:
            result += run
    return result


def _import_entries(source: SourceFile, statement: Node) -> list[str]:
    """One entry for each thing imported, so that splitting or joining statements changes nothing."""
    items: list[list[str]] = []
    shared = []
    position = statement.start_byte
    for item in source.import_items(statement):
        shared += _import_words(source, position, item.start_byte)
        items.append(_import_words(source, item.start_byte, item.end_byte))
        position = item.end_byte
    shared += _import_words(source, position, statement.end_byte)
    return [" ".join(shared + item) for item in items or [[]]]


def _import_words(source: SourceFile, start: int, end: int) -> list[str]:
    tokens = source.tokens_in(Span(start, end))
    return [token.text for token in tokens if token.text not in (*_LAYOUT, ",", "{", "}", "\\\n")]
