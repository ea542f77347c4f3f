"""The parts of a parsed file. Every position is an offset into its UTF-8 bytes."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node


class Kind(Enum):
    NAME = auto()
    STRING = auto()
    # A number, a boolean or a null.
    CONSTANT = auto()
    # A keyword, an operator or punctuation.
    SYMBOL = auto()
    COMMENT = auto()
    DOCSTRING = auto()


class Token(NamedTuple):
    kind: Kind
    # A string's text is its content, without its quotes.
    text: str
    start: int
    end: int


class Span(NamedTuple):
    start: int
    end: int

    def contains(self, position: int) -> bool:
        return self.start <= position < self.end


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


class Definition(NamedTuple):
    """A function, method, type, constant or field."""

    name: str
    name_node: Node
    node: Node
    # The node that has the parameters and the body, if it is a function.
    function: Node | None


class TestCode(NamedTuple):
    """Where a test stands in its file."""

    name: str
    # Its enclosing classes, suites or modules.
    suite: str
    # Its attributes and its definition. A documentation test has none.
    nodes: tuple[Node, ...]
    span: Span
    name_node: Node | None = None
    body: Node | None = None
    # Code elsewhere that can switch it off, such as the decorators of its class.
    context: tuple[Span, ...] = ()
    # The code of a documentation test.
    examples: str = ""


class Documentation(NamedTuple):
    """A definition's docstring or doc comment. The span is empty where it has none."""

    name: str
    span: Span
    examples: str


def span_of(*nodes: Node) -> Span:
    return Span(nodes[0].start_byte, nodes[-1].end_byte)


def apply_edits(data: bytes, edits: Iterable[Edit]) -> str:
    pieces = []
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [data[position : edit.start], edit.replacement.encode()]
        position = max(position, edit.end)
    return b"".join([*pieces, data[position:]]).decode()
