"""Java, with JUnit and TestNG."""

import re
from collections.abc import Iterator

from gatedeck.domain.code.parts import Definition, TestCode, span_of
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import ancestors, enclosing, field_text, parts_of
from tree_sitter import Node

_TEST_ANNOTATIONS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"}
_TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")


class JavaFile(SourceFile):
    extensions = (".java",)
    string_types = ("string_literal", "character_literal")
    function_types = ("method_declaration", "constructor_declaration", "lambda_expression")
    definition_types = (*_TYPES, "variable_declarator", "enum_constant")
    import_types = ("import_declaration",)
    branch_types = ("if_statement", "ternary_expression", "switch_rule", "switch_block_statement_group")
    skip_pattern = r"@([\w.]+\.)?(Disabled\w*|Enabled\w+|Ignore)\b|assume(True|False|That)\(|enabled=false"
    suppression_pattern = r"@Suppress(FB)?Warnings\([^)]*\)"
    stub_pattern = r"throw new (NotImplemented\w+|\w+\(\"(?i:todo|not (yet )?implemented|unimplemented))"
    under_test_pattern = r"\"org\.junit\b"
    equality_methods = ("equals",)

    def grammar(self) -> object:
        import tree_sitter_java

        return tree_sitter_java.language()

    def imported_modules(self) -> Iterator[tuple[str, int]]:
        for statement in self.nodes(*self.import_types):
            for name in parts_of(statement)[:1]:
                yield self.code_in(span_of(name)).replace(".", "/"), statement.start_byte

    def find_tests(self) -> Iterator[TestCode]:
        for node in self.nodes("method_declaration"):
            name = field_text(node, "name")
            classes = [parent for parent in ancestors(node) if parent.type in _TYPES][::-1]
            is_junit3 = name.startswith("test") and any("TestCase" in field_text(one, "superclass") for one in classes)
            if is_junit3 or _TEST_ANNOTATIONS & _annotation_names(node):
                suite = ".".join(field_text(one, "name") for one in classes)
                context = tuple(span_of(annotation) for one in classes for annotation in _annotations(one))
                name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
                yield TestCode(name, suite, (node,), span_of(node), name_node, body, context)

    def is_called_implicitly(self, definition: Definition) -> bool:
        # Libraries reach getters and setters by reflection.
        if definition.node.type == "constructor_declaration" or re.match(r"main$|(get|set|is)[A-Z]", definition.name):
            return True
        return bool(_annotations(definition.node))

    def is_abstract(self, function: Node) -> bool:
        owner = enclosing(function, _TYPES)
        if owner is None:
            return False
        return owner.type == "interface_declaration" or any(
            part.type == "abstract" for part in owner.children[0].children
        )


def _annotations(declaration: Node) -> list[Node]:
    modifiers = declaration.children[0]
    return [part for part in parts_of(modifiers) if part.type in ("annotation", "marker_annotation")]


def _annotation_names(declaration: Node) -> set[str]:
    return {field_text(annotation, "name").rpartition(".")[2] for annotation in _annotations(declaration)}
