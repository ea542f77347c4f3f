"""Python, with pytest, unittest and doctest."""

import re
from collections.abc import Iterator

from gatedeck.domain.code.parts import Definition, Documentation, Edit, Span, TestCode, span_of
from gatedeck.domain.code.roles import is_test_module
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import ancestors, enclosing, field_text, parts_of, text_of
from tree_sitter import Node

_SCOPES = ("function_definition", "class_definition")
# These change how a function is called, but register it nowhere.
_PLAIN_DECORATOR = r"@(functools\.)?(staticmethod|classmethod|property|cache|lru_cache|cached_property)\b"
# The standard library calls these on any object that acts as a file.
_FILE_METHOD = r"(read|write)(lines?|into)?$|(read|writ|seek)able$|(flush|close|seek|tell|fileno|isatty)$"
# An example runs from its prompt to the next blank line.
_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)


class PythonFile(SourceFile):
    extensions = (".py", ".pyi")
    string_types = ("string",)
    function_types = ("function_definition",)
    definition_types = ("class_definition",)
    import_types = ("import_statement", "import_from_statement")
    branch_types = ("if_statement", "elif_clause", "conditional_expression", "case_clause")
    equivalent_types = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}
    skip_pattern = (
        r"mark\.(skip|skipif|xfail)\b|pytest\.(skip|xfail|importorskip)\(|skipTest\(|SkipTest\b|__test__=False"
        r"|@(unittest\.)?(skip\w*|expectedFailure|xfail\w*)\b"
    )
    suppression_pattern = r"@(\w+\.)?no_type_check\b"
    stub_pattern = r"raise NotImplemented(Error)?\b|raise \w+\(\"(?i:todo|not (yet )?implemented)"
    under_test_pattern = (
        r"\"(_?pytest|unittest)\" (not )?in sys\.(modules|argv)"
        r"|sys\.modules\.get\(\"pytest\"|\"PYTEST_(CURRENT_TEST|VERSION)\""
    )
    equality_methods = ("__eq__",)

    def grammar(self) -> object:
        import tree_sitter_python

        return tree_sitter_python.language()

    def import_items(self, statement: Node) -> list[Node]:
        return statement.children_by_field_name("name")

    def imported_modules(self) -> Iterator[tuple[str, int]]:
        for statement in self.nodes(*self.import_types):
            origin = field_text(statement, "module_name")
            dots = len(origin) - len(origin.lstrip("."))
            prefix = origin.lstrip(".").replace(".", "/") or "."
            if dots:
                prefix = f"{self.folder}/{'../' * (dots - 1)}{prefix}"
            names = [text_of(item).partition(" ")[0].replace(".", "/") for item in self.import_items(statement)]
            for module in [prefix, *(f"{prefix}/{name}" for name in names)]:
                yield module, statement.start_byte
                # A script, or a test outside a package, imports its neighbours by their bare names.
                yield f"{self.folder}/{module}", statement.start_byte

    def is_docstring(self, node: Node) -> bool:
        if node.type != "string":
            return False
        parent = node.parent
        return parent is not None and parent.type == "expression_statement" and parent.child_count == 1

    def is_wrapper(self, node: Node) -> bool:
        return super().is_wrapper(node) or (node.child_count == 1 and self.is_docstring(node.children[0]))

    def joined_string(self, node: Node) -> str | None:
        if node.type != "concatenated_string":
            return None
        pieces = [self.token_of(part) for part in parts_of(node)]
        if None in pieces:
            return None
        return "".join(piece.text for piece in pieces if piece)

    def statements(self, body: Node | None) -> list[Node]:
        return [part for part in parts_of(body) if not (part.children and self.is_docstring(part.children[0]))]

    def find_definitions(self) -> Iterator[Definition]:
        yield from super().find_definitions()
        for node in self.nodes("assignment"):
            target = node.children[0]
            if target.type == "identifier" and enclosing(node, self.function_types) is None:
                yield Definition(text_of(target), target, node, None)
            elif target.type == "attribute" and field_text(target, "object") == "self":
                yield Definition(field_text(target, "attribute"), target.children[-1], node, None)

    def find_tests(self) -> Iterator[TestCode]:
        if not is_test_module(self.path):
            return
        file_context = self._switches(self.root)
        class_contexts = {node: self._class_context(node) for node in self.nodes("class_definition")}
        # A later definition of a name hides the earlier one, which then never runs.
        tests = {}
        for function in self.nodes("function_definition"):
            name = field_text(function, "name")
            scopes = _scopes(function)
            if not name.startswith("test") or not all(self._is_test_class(scope) for scope in scopes):
                continue
            if any(re.match(r"@[\w.]*fixture\b", text_of(decorator)) for decorator in _decorators(function)):
                continue
            nodes = (*_decorators(function), function)
            context = file_context + [span for scope in scopes for span in class_contexts[scope]]
            suite = ".".join(field_text(scope, "name") for scope in scopes)
            name_node, body = function.child_by_field_name("name"), function.child_by_field_name("body")
            tests[suite, name] = TestCode(name, suite, nodes, span_of(*nodes), name_node, body, tuple(context))
        yield from tests.values()

    def _is_test_class(self, scope: Node) -> bool:
        if scope.type != "class_definition":
            return False
        name = field_text(scope, "name")
        return name.startswith("Test") or bool(field_text(scope, "superclasses")) or self._has_subclass(name)

    def _has_subclass(self, name: str) -> bool:
        bases = (field_text(node, "superclasses") for node in self.nodes("class_definition"))
        return any(name in re.findall(r"\w+", text) for text in bases)

    def _class_context(self, node: Node) -> list[Span]:
        return [span_of(decorator) for decorator in _decorators(node)] + self._switches(
            node.child_by_field_name("body")
        )

    def _switches(self, body: Node | None) -> list[Span]:
        """The code of a module or a class that runs before each of its tests, and so can skip them."""
        spans = []
        for statement in parts_of(body):
            text = self.text_in(Span(statement.start_byte, statement.start_byte + 60))
            if re.match(r"(pytestmark|__test__|pytest\.|if |try:|raise |def set[uU]p|@pytest.fixture\(autouse)", text):
                spans.append(span_of(statement))
        return spans

    def documentation(self) -> dict[str, Documentation]:
        places = {}
        for node in [*filter(None, [self.root]), *self.nodes(*_SCOPES)]:
            statements = parts_of(node.child_by_field_name("body") or node)
            if not statements:
                continue
            key = ".".join(field_text(scope, "name") for scope in [*_scopes(node), node])
            name = field_text(node, "name") or self.path.rpartition("/")[2].partition(".")[0]
            first = statements[0]
            token = self.token_of(first.children[0]) if first.children else None
            if token is not None and self.is_docstring(first.children[0]):
                lines = "\n".join(_EXAMPLE.findall(token.text)).splitlines()
                places[key] = Documentation(name, span_of(first), "\n".join(line.strip() for line in lines))
            else:
                # A property's setter has the same name as its getter, which has the docstring.
                places.setdefault(key, Documentation(name, Span(first.start_byte, first.start_byte), ""))
        return places

    def replace_documentation(self, span: Span, text: str) -> Edit:
        if span.start < span.end:
            return Edit(span.start, span.end, text or '""')
        indent = self.text_in(Span(self.line_start(span.start), span.start))
        if indent.strip():
            return Edit(span.start, span.end, f"{text}; ")
        return Edit(span.start, span.end, f"{text}\n{indent}")

    def is_called_implicitly(self, definition: Definition) -> bool:
        if self.path.endswith(".pyi") or re.match(r"__\w+__$|main$|pytest_|setup$", definition.name):
            return True
        if any(not re.match(_PLAIN_DECORATOR, text_of(decorator)) for decorator in _decorators(definition.node)):
            return True
        scopes = _scopes(definition.node)
        if scopes and re.match(_FILE_METHOD, definition.name):
            return True
        return any(field_text(scope, "superclasses") for scope in scopes)

    def is_abstract(self, function: Node) -> bool:
        decorators = " ".join(text_of(decorator) for decorator in _decorators(function))
        if self.path.endswith(".pyi") or re.search(r"abstract|overload|singledispatch", decorators):
            return True
        owner = enclosing(function, _SCOPES)
        if owner is None or owner.type != "class_definition":
            return False
        name = field_text(owner, "name")
        if re.search(r"\b(Protocol|ABC|ABCMeta)\b", field_text(owner, "superclasses")):
            return True
        return bool(re.search(r"Base|Abstract|Mixin|Interface", name)) or self._has_subclass(name)


def _scopes(node: Node) -> list[Node]:
    """The enclosing classes and functions, from the outermost inwards."""
    return [parent for parent in ancestors(node) if parent.type in _SCOPES][::-1]


def _decorators(definition: Node) -> list[Node]:
    parent = definition.parent
    if parent is None or parent.type != "decorated_definition":
        return []
    return [child for child in parent.children if child.type == "decorator"]
