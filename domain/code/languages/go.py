"""Go, with its `testing` package and testify's suites."""

import re
from collections.abc import Iterator
from functools import cached_property

from gatedeck.domain.code.parts import Definition, TestCode, span_of
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import descendants, field_text, is_comment, parts_of, text_of
from tree_sitter import Node


class GoFile(SourceFile):
    extensions = (".go",)
    string_types = ("interpreted_string_literal", "raw_string_literal", "rune_literal")
    function_types = ("function_declaration", "method_declaration", "func_literal")
    definition_types = ("type_spec", "const_spec", "var_spec", "field_declaration")
    import_types = ("import_declaration",)
    branch_types = ("if_statement", "expression_case")
    directive_pattern = r"^//(go:\w+| ?\+build )"
    build_condition_pattern = r"^//go:build (.*)"
    skip_pattern = r"\.Skip(f|Now)?\("
    stub_pattern = r"(panic|errors\.New|fmt\.Errorf)\(\"(?i:todo|not (yet )?implemented|unimplemented|implement me)"
    under_test_pattern = r"testing\.Testing\(\)|flag\.Lookup\(\"test\.|os\.Args\[0\],\"\.test\""
    equality_methods = ("Equal", "Equals")

    def grammar(self) -> object:
        import tree_sitter_go

        return tree_sitter_go.language()

    def import_items(self, statement: Node) -> list[Node]:
        return list(descendants(statement, ("import_spec",)))

    def imported_modules(self) -> Iterator[tuple[str, int]]:
        for item in self.nodes("import_spec"):
            # The path starts with the module's name, which has any number of parts.
            parts = field_text(item, "path").strip('"').split("/")
            for start in range(1, len(parts)):
                yield "/".join(parts[start:]), item.start_byte

    def is_directive(self, comment: Node) -> bool:
        # An example's expected output is all the comment lines from `// Output:` on.
        return super().is_directive(comment) or comment.start_byte in self._output_comments

    @cached_property
    def _output_comments(self) -> set[int]:
        starts = set()
        for comment in self.nodes("comment"):
            previous = comment.prev_named_sibling
            continues = previous is not None and is_comment(previous) and previous.start_byte in starts
            if continues or re.match(r"(?i)(//|/\*)\s*(unordered )?output:", text_of(comment)):
                starts.add(comment.start_byte)
        return starts

    def statements(self, body: Node | None) -> list[Node]:
        parts = parts_of(body)
        if parts and parts[0].type == "statement_list":
            return parts_of(parts[0])
        return parts

    def find_tests(self) -> Iterator[TestCode]:
        if not self.path.endswith("_test.go"):
            return
        for node in self.nodes("function_declaration", "method_declaration"):
            name = field_text(node, "name")
            if re.match(r"(Test|Example|Fuzz)(?![a-z])", name) and name != "TestMain":
                name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
                yield TestCode(name, field_text(node, "receiver"), (node,), span_of(node), name_node, body)

    def is_called_implicitly(self, definition: Definition) -> bool:
        # Any exported method may implement an interface of another package.
        is_exported_method = definition.node.type == "method_declaration" and definition.name[:1].isupper()
        return is_exported_method or definition.name in ("main", "init", "_")
