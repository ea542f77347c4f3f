"""JavaScript and TypeScript, with the `test` and `it` that Jest, Vitest, Mocha, tape and `node --test` share."""

import re
from collections.abc import Iterator

from gatedeck.domain.code.parts import Definition, Kind, Span, TestCode, Token, span_of
from gatedeck.domain.code.roles import is_test_file
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import ancestors, descendants, enclosing, field_text, parts_of, text_of
from tree_sitter import Node

_MODIFIERS = r"(\.(skip|only|todo|each|for|concurrent|sequential|serial|failing|fails|fixme|skipIf|runIf)\b.*)?"
_TEST_CALL = re.compile(r"([xf]?(it|test|specify)|\w{1,3}\.test)" + _MODIFIERS, re.DOTALL)
_SUITE_CALL = re.compile(r"([xf]?(describe|context|suite)|test\.describe)" + _MODIFIERS, re.DOTALL)
_TEST_WORD = r"(?<!\.)(it|test|describe|context|suite|specify)(\.\w+)*"
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
# Frameworks call the exports of these files by convention.
_CONVENTIONAL_FILE = r"(^|/)(pages|routes|app)/|(^|/)middleware\.\w+$|\.(config|stories|d)\.\w+$"


class JavaScriptFile(SourceFile):
    extensions: tuple[str, ...] = (".js", ".jsx", ".mjs", ".cjs")
    string_types = ("string", "template_string")
    function_types = (
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "function_expression",
        "generator_function",
        "arrow_function",
    )
    definition_types = (
        *_CLASSES,
        "interface_declaration",
        "type_alias_declaration",
        "enum_declaration",
        "public_field_definition",
        "property_signature",
    )
    import_types = ("import_statement",)
    branch_types = ("if_statement", "ternary_expression", "switch_case")
    wrapper_types = ("parenthesized_expression", "parenthesized_type", "formal_parameters", "required_parameter")
    directive_pattern = r"@(jest|vitest)-environment|@ts-(expect-error|nocheck|check)|@jsx|^/// *<reference"
    skip_pattern = (
        _TEST_WORD + r"\.(skip|todo|skipIf|runIf|failing|fails|fixme)\b|(?<!\.)x(it|test|describe|context)\b"
        r"|(this|t|ctx)\.(skip|todo)\(|(?<=[{,])(skip|todo):(true|\"|!|process\b)"
    )
    focus_pattern = _TEST_WORD + r"\.only\b|(?<!\.)f(it|describe)\(\"|(it|test|describe)\(\"[^\"]*\",\{only:true"
    stub_pattern = (
        r"throw (new )?(\w*Error\(\"(?i:todo|(method |function )?not (yet )?implemented|unimplemented)|NotImplemented)"
    )
    under_test_pattern = (
        r"NODE_ENV[=!]==?\"test\"|\"test\"[=!]==?process\.env\.NODE_ENV"
        r"|env\.(JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT)\b|typeof (jest|vi)\b"
    )
    equality_methods = ("equals",)

    def grammar(self) -> object:
        import tree_sitter_javascript

        return tree_sitter_javascript.language()

    def import_items(self, statement: Node) -> list[Node]:
        return list(descendants(statement, ("import_specifier",)))

    def imported_modules(self) -> Iterator[tuple[str, int]]:
        for span in self.search(r"(from |import[ (]|require\()\"\.[^\"]*\""):
            module = re.sub(r"(/index)?(\.[cm]?[jt]sx?)?$", "", self.tokens_in(span)[-1].text)
            yield f"{self.folder}/{module}", span.start

    def token_of(self, node: Node) -> Token | None:
        token = super().token_of(node)
        if token is None or token.kind is not Kind.STRING or not token.text.isidentifier():
            return token
        # Formatters add and remove the quotes around an object's keys.
        parent = node.parent
        if parent is not None and parent.type == "pair" and parent.start_byte == node.start_byte:
            return token._replace(kind=Kind.NAME)
        return token

    def is_wrapper(self, node: Node) -> bool:
        return super().is_wrapper(node) or _is_leading_bar(node)

    def meaningful_children(self, node: Node) -> list[Node]:
        if _is_leading_bar(node):
            return node.children[1:]
        if node.type in ("object_type", "interface_body"):
            # Their members are separated by commas or by semicolons.
            return [child for child in node.children if child.type != ","]
        return node.children

    def find_definitions(self) -> Iterator[Definition]:
        yield from super().find_definitions()
        for node in self.nodes("variable_declarator", "assignment_expression", "field_definition"):
            name, value = node.named_children[0], node.named_children[-1]
            if name.type == "member_expression":
                name = name.named_children[-1]
            if "identifier" not in name.type:
                continue
            if value.type in self.function_types:
                yield Definition(text_of(name), name, node, value)
            elif "require(" in text_of(value)[:8]:
                continue
            elif enclosing(node, self.function_types) is None or text_of(node).startswith("this."):
                yield Definition(text_of(name), name, node, None)

    def find_tests(self) -> Iterator[TestCode]:
        if not is_test_file(self.path):
            return
        for call in self.nodes("call_expression"):
            arguments = _arguments_if(_TEST_CALL, call)
            if len(arguments) < 2:
                continue
            suites = [parent for parent in ancestors(call) if _arguments_if(_SUITE_CALL, parent)][::-1]
            suite = " ".join(self._title(parent) for parent in suites)
            context = tuple(_head(parent) for parent in suites)
            bodies = [part.child_by_field_name("body") for part in arguments if part.type in self.function_types]
            body = next(iter(bodies), None)
            yield TestCode(self._title(call), suite, (call,), span_of(call), arguments[0], body, context)

    def _title(self, call: Node) -> str:
        title = parts_of(call.child_by_field_name("arguments"))[0]
        token = self.token_of(title)
        if token is None:
            return text_of(title).strip("`")
        return token.text

    def is_called_implicitly(self, definition: Definition) -> bool:
        node = definition.node
        if definition.name in ("constructor", "toString", "toJSON", "valueOf") or not definition.name.isidentifier():
            return True
        if re.search(_CONVENTIONAL_FILE, self.path) or node.type in ("function_expression", "generator_function"):
            return True
        if node.type == "assignment_expression":
            # Anything else sets a callback on some object.
            return not re.match(r"(module\.)?exports\.|\w+\.prototype\.", text_of(node))
        if node.parent is not None and (
            node.parent.type == "object" or text_of(node.parent).startswith("export default")
        ):
            return True
        owner = enclosing(node, _CLASSES)
        return owner is not None and any(part.type in ("class_heritage", "decorator") for part in owner.children)

    def is_abstract(self, function: Node) -> bool:
        owner = enclosing(function, _CLASSES)
        if owner is None:
            return False
        return owner.type == "abstract_class_declaration" or bool(
            re.search(r"Base|Abstract", field_text(owner, "name"))
        )


class TypeScriptFile(JavaScriptFile):
    extensions = (".ts", ".mts", ".cts")

    def grammar(self) -> object:
        import tree_sitter_typescript

        return tree_sitter_typescript.language_typescript()


class TsxFile(JavaScriptFile):
    extensions = (".tsx",)

    def grammar(self) -> object:
        import tree_sitter_typescript

        return tree_sitter_typescript.language_tsx()


def _arguments_if(callee: re.Pattern[str], node: Node) -> list[Node]:
    """The arguments, if the node is such a call. In `test.each(rows)(title, body)` only the outer call is one."""
    if node.type != "call_expression" or not callee.fullmatch(field_text(node, "function")):
        return []
    if node.parent is not None and node.parent.type == "call_expression":
        return []
    return parts_of(node.child_by_field_name("arguments"))


def _is_leading_bar(node: Node) -> bool:
    """Whether it is the `| A` with which a union starts when it is wrapped."""
    return node.type == "union_type" and node.children[0].type == "|"


def _head(suite: Node) -> Span:
    """A suite's call, up to its last argument, which is its body."""
    return Span(suite.start_byte, parts_of(suite.child_by_field_name("arguments"))[-1].start_byte)
