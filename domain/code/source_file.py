"""A parsed file. Each language is a subclass, which names its grammar's nodes and says how it writes tests."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from gatedeck.domain.code.parts import Definition, Documentation, Edit, Kind, Span, TestCode, Token, span_of
from gatedeck.domain.code.syntax import enclosing, is_comment, parts_of, text_of
from tree_sitter import Language, Node, Parser

NEVER = r"(?!)"
_CONSTANT = re.compile(r"\.?\d|(true|false|True|False|None|null|nil|undefined)$")
_QUOTED = re.compile(r"""([A-Za-z]*)#*("{3}|'{3}|["'`])(.*)\2#*""", re.DOTALL)


class SourceFile:
    """Used as it is, it stands for a file in no known language, which has no tokens."""

    extensions: tuple[str, ...] = ()

    # The grammar's names for its nodes.
    string_types: tuple[str, ...] = ()
    function_types: tuple[str, ...] = ()
    # Other definitions with a `name` field. Those inside a function are local, and left out.
    definition_types: tuple[str, ...] = ()
    import_types: tuple[str, ...] = ()
    return_types: tuple[str, ...] = ("return_statement",)
    branch_types: tuple[str, ...] = ("if_statement",)
    # Nodes that a formatter adds or removes, and nodes that it turns into others.
    wrapper_types: tuple[str, ...] = ("parenthesized_expression",)
    equivalent_types: dict[str, str] = {}

    # A comment that changes what a tool does.
    directive_pattern = NEVER
    # A comment that keeps the whole file out of some builds.
    build_condition_pattern = NEVER
    # Patterns for `search`.
    skip_pattern = NEVER
    focus_pattern = NEVER
    suppression_pattern = NEVER
    stub_pattern = NEVER
    under_test_pattern = NEVER
    # The names of the methods that decide equality.
    equality_methods: tuple[str, ...] = ()

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.data = text.encode()

    def grammar(self) -> object | None:
        """Imports the tree-sitter grammar."""
        return None

    def find_tests(self) -> Iterator[TestCode]:
        """The tests, other than those in documentation."""
        return iter(())

    def documentation(self) -> dict[str, Documentation]:
        """Each place that can have a documentation test, by the qualified name of what it documents."""
        return {}

    def replace_documentation(self, span: Span, text: str) -> Edit:
        return Edit(span.start, span.end, text)

    def inline_test_items(self) -> list[tuple[Node, ...]]:
        """The items that exist only in a test build, each with its attributes."""
        return []

    def replace_inline_test_items(self, other: "SourceFile") -> list[Edit]:
        return []

    def import_items(self, statement: Node) -> list[Node]:
        """The parts of an import statement whose order means nothing."""
        return []

    def imported_modules(self) -> Iterator[tuple[str, int]]:
        """The paths that the imports may stand for, without extensions, each with its position."""
        return iter(())

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0] or "."

    def is_docstring(self, node: Node) -> bool:
        return False

    def is_wrapper(self, node: Node) -> bool:
        """Whether a node means no more than its children do."""
        return node.type in self.wrapper_types

    def meaningful_children(self, node: Node) -> list[Node]:
        return node.children

    def joined_string(self, node: Node) -> str | None:
        """The content of a string that is written in several pieces."""
        return None

    def is_directive(self, comment: Node) -> bool:
        return bool(re.search(self.directive_pattern, text_of(comment)))

    def is_called_implicitly(self, definition: Definition) -> bool:
        """Whether a function may be called without its name: an override, an entry point or a registered one."""
        return False

    def is_abstract(self, function: Node) -> bool:
        """Whether a function is meant to have no implementation."""
        return False

    def find_definitions(self) -> Iterator[Definition]:
        for node in self.nodes(*self.function_types, *self.definition_types):
            name = node.child_by_field_name("name")
            if name is None:
                continue
            if node.type in self.function_types:
                yield Definition(text_of(name), name, node, node)
            elif enclosing(node, self.function_types) is None:
                yield Definition(text_of(name), name, node, None)

    def statements(self, body: Node | None) -> list[Node]:
        return parts_of(body)

    @cached_property
    def root(self) -> Node | None:
        grammar = self.grammar()
        if grammar is None:
            return None
        return Parser(Language(grammar)).parse(self.data).root_node

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(self.find_definitions())

    @cached_property
    def tests(self) -> list[TestCode]:
        tests = list(self.find_tests())
        for key, place in self.documentation().items():
            if place.examples:
                tests.append(TestCode(place.name, key, (), place.span, examples=place.examples))
        return sorted(tests, key=lambda test: test.span)

    @cached_property
    def _inline_test_spans(self) -> list[Span]:
        return [span_of(*item) for item in self.inline_test_items()]

    def is_in_inline_test(self, position: int) -> bool:
        return any(span.contains(position) for span in self._inline_test_spans)

    def token_of(self, node: Node) -> Token | None:
        """The token that a node is, or None if it consists of several."""
        node_type = node.type
        if node_type in self.string_types and node.is_named:
            if any(child.type in ("interpolation", "template_substitution") for child in node.children):
                return None
            kind = Kind.DOCSTRING if self.is_docstring(node) else Kind.STRING
            return Token(kind, _unquote(text_of(node)), node.start_byte, node.end_byte)
        if is_comment(node):
            return Token(Kind.COMMENT, text_of(node).rstrip(), node.start_byte, node.end_byte)
        if node.child_count and node_type != "string_content":
            return None
        text = text_of(node)
        if node_type in ("string_content", "string_fragment", "jsx_text", "regex_pattern"):
            kind = Kind.STRING
        elif _CONSTANT.match(text):
            kind = Kind.CONSTANT
            if text[0].isdigit():
                text = text.replace("_", "").lower()
        elif "identifier" in node_type:
            kind = Kind.NAME
        else:
            kind = Kind.SYMBOL
        return Token(kind, text, node.start_byte, node.end_byte)

    @cached_property
    def _contents(self) -> tuple[list[Token], dict[str, list[Node]]]:
        tokens = []
        by_type = defaultdict(list)
        pending = [] if self.root is None else self.root.children[::-1]
        while pending:
            node = pending.pop()
            if node.is_named:
                by_type[node.type].append(node)
            token = self.token_of(node)
            if token is None:
                pending.extend(reversed(node.children))
            else:
                tokens.append(token)
        return tokens, by_type

    def nodes(self, *types: str) -> list[Node]:
        found = [node for node_type in types for node in self._contents[1].get(node_type, ())]
        return sorted(found, key=lambda node: node.start_byte)

    @cached_property
    def comments(self) -> list[Token]:
        return [token for token in self._contents[0] if token.kind is Kind.COMMENT]

    @cached_property
    def build_conditions(self) -> list[Token]:
        return [comment for comment in self.comments if re.match(self.build_condition_pattern, comment.text)]

    @cached_property
    def tokens(self) -> list[Token]:
        """The code, without comments and docstrings."""
        return [token for token in self._contents[0] if token.kind not in (Kind.COMMENT, Kind.DOCSTRING)]

    def token_index(self, position: int) -> int:
        """The index of the first token that starts at a position or after it."""
        return bisect_left(self.tokens, position, key=lambda token: token.start)

    def tokens_in(self, span: Span) -> list[Token]:
        return self.tokens[self.token_index(span.start) : self.token_index(span.end)]

    def search(self, pattern: str, span: Span | None = None) -> list[Span]:
        """Finds a pattern in the code as `compact` writes it. A match starts at a token, so never inside a string."""
        if pattern == NEVER:
            return []
        tokens = self.tokens if span is None else self.tokens_in(span)
        text, offsets = compact(tokens)
        found = []
        for match in re.finditer(pattern, text):
            first = bisect_right(offsets, match.start()) - 1
            if offsets[first] == match.start():
                last = bisect_left(offsets, match.end()) - 1
                found.append(Span(tokens[first].start, tokens[last].end))
        return found

    def code_in(self, span: Span) -> str:
        return compact(self.tokens_in(span))[0]

    def text_in(self, span: Span) -> str:
        return self.data[span.start : span.end].decode(errors="replace")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.data))]

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def line_start(self, position: int) -> int:
        return self._line_starts[self.line_at(position) - 1]


def compact(tokens: list[Token]) -> tuple[str, list[int]]:
    """Writes code on one line, with double quotes and with spaces only between words. Also gives the offsets."""
    pieces = []
    offsets = []
    length = 0
    follows_word = False
    for token in tokens:
        text = token.text
        is_word = token.kind is not Kind.SYMBOL or text.isalpha()
        if token.kind is Kind.STRING:
            text = '"' + text.replace('"', "'") + '"'
        if is_word and follows_word:
            pieces.append(" ")
            length += 1
        offsets.append(length)
        pieces.append(text)
        length += len(text)
        follows_word = is_word
    return "".join(pieces), offsets


def _unquote(literal: str) -> str:
    match = _QUOTED.fullmatch(literal)
    if match is None:
        return literal
    if "r" in match[1].lower():
        return match[3].replace("\\", "\\\\")
    return re.sub(r"""(\\\\)|\\(['"])""", r"\1\2", match[3])
