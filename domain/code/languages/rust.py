"""Rust, whose tests also stand in its source files and in its doc comments."""

import re
from collections.abc import Iterator
from functools import cached_property

from gatedeck.domain.code.parts import Definition, Documentation, Edit, Span, TestCode, span_of
from gatedeck.domain.code.source_file import SourceFile
from gatedeck.domain.code.syntax import ancestors, enclosing, field_text, is_comment, parts_of, text_of
from tree_sitter import Node

_TEST_ATTRIBUTE = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b")
_TEST_BUILD_ATTRIBUTE = re.compile(r"#\[cfg\((all\(([^()]*,)?)?test[,)]")
_PLAIN_ATTRIBUTE = re.compile(r"#\[(inline|must_use|cold|doc|track_caller)\b")
_CONTAINERS = ("mod_item", "impl_item", "trait_item")
_RUST_FENCE_WORDS = re.compile(r"(rust|ignore|no_run|should_panic|compile_fail|edition\d+|E\d+|[, ])*")


class RustFile(SourceFile):
    extensions = (".rs",)
    string_types = ("string_literal", "raw_string_literal", "char_literal")
    function_types = ("function_item", "closure_expression")
    definition_types = (
        "struct_item",
        "enum_item",
        "enum_variant",
        "trait_item",
        "type_item",
        "const_item",
        "static_item",
        "mod_item",
        "macro_definition",
        "field_declaration",
    )
    import_types = ("use_declaration",)
    return_types = ("return_expression",)
    branch_types = ("if_expression", "match_arm")
    skip_pattern = r"#!?\[(ignore\b|should_panic\b|cfg\((?!test\))|cfg_attr\((?!miri,)[^\]]*,ignore\b)"
    suppression_pattern = r"#!?\[(cfg_attr\([^\]]*,)?(allow|expect)\([^\]]*\]"
    stub_pattern = r"(todo|unimplemented)!|panic!\(\"(?i:todo|not (yet )?implemented)"
    under_test_pattern = r"cfg!\((not\()?test\)|#\[cfg\(not\(test\)\)\](pub\b|fn\b|\{|return\b|let\b)"
    equality_methods = ("eq",)

    def grammar(self) -> object:
        import tree_sitter_rust

        return tree_sitter_rust.language()

    def import_items(self, statement: Node) -> list[Node]:
        argument = statement.child_by_field_name("argument")
        return parts_of(argument and argument.child_by_field_name("list"))

    def imported_modules(self) -> Iterator[tuple[str, int]]:
        for item in self.nodes("mod_item"):
            if item.child_by_field_name("body") is None:
                yield f"{self.folder}/{_name(item)}", item.start_byte
                yield f"{self.path.removesuffix('.rs')}/{_name(item)}", item.start_byte

    @cached_property
    def _items(self) -> dict[Node, list[Node]]:
        """Each item of a module, an impl or a trait, with the attributes and the doc comments before it."""
        items = {}
        for container in [*filter(None, [self.root]), *self.nodes("declaration_list")]:
            leading: list[Node] = []
            for node in container.named_children:
                if node.type == "attribute_item" or (is_comment(node) and node.child_by_field_name("outer")):
                    leading.append(node)
                elif not is_comment(node):
                    items[node] = leading
                    leading = []
        return items

    def _attributes(self, item: Node) -> list[Node]:
        return [node for node in self._items.get(item, []) if node.type == "attribute_item"]

    def _has_attribute(self, item: Node, pattern: re.Pattern[str]) -> bool:
        return any(pattern.match(self.code_in(span_of(attribute))) for attribute in self._attributes(item))

    def find_tests(self) -> Iterator[TestCode]:
        file_context = [span_of(node) for node in parts_of(self.root) if node.type == "inner_attribute_item"]
        for node in self.nodes("function_item"):
            if self._has_attribute(node, _TEST_ATTRIBUTE):
                nodes = (*self._attributes(node), node)
                outer = [span_of(attribute) for parent in ancestors(node) for attribute in self._attributes(parent)]
                name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
                yield TestCode(text_of(name), _path(node), nodes, span_of(*nodes), name, body, (*file_context, *outer))

    def inline_test_items(self) -> list[tuple[Node, ...]]:
        marked = {
            item
            for item in self._items
            if self._has_attribute(item, _TEST_ATTRIBUTE) or self._has_attribute(item, _TEST_BUILD_ATTRIBUTE)
        }
        outermost = [item for item in self._items if item in marked and marked.isdisjoint(ancestors(item))]
        return [(*self._items[item], item) for item in outermost]

    def replace_inline_test_items(self, other: SourceFile) -> list[Edit]:
        ends = {"": len(self.data)}
        for container in self.nodes(*_CONTAINERS):
            if container.child_by_field_name("body") and not self.is_in_inline_test(container.start_byte):
                ends[_qualified_name(container)] = container.end_byte - 1
        edits = [Edit(*span_of(*item), "") for item in self.inline_test_items()]
        for item in other.inline_test_items():
            end = ends.get(_path(item[-1]))
            if end is not None:
                edits.append(Edit(end, end, f"\n{other.text_in(span_of(*item))}\n"))
        return edits

    def documentation(self) -> dict[str, Documentation]:
        inner = [node for node in self.nodes("line_comment", "block_comment") if node.child_by_field_name("inner")]
        stem = self.path.rpartition("/")[2].removesuffix(".rs")
        places = {"": self._documentation(stem, [node for node in inner if node.parent == self.root], 0)}
        for item, leading in self._items.items():
            if _name(item) and not self.is_in_inline_test(item.start_byte):
                comments = [node for node in leading if is_comment(node)]
                start = span_of(*leading, item).start
                places[f"{item.type} {_qualified_name(item)}"] = self._documentation(_name(item), comments, start)
        return places

    def _documentation(self, name: str, comments: list[Node], start: int) -> Documentation:
        if not comments:
            return Documentation(name, Span(start, start), "")
        text = "\n".join(field_text(comment, "doc").rstrip("\n") for comment in comments)
        return Documentation(name, span_of(*comments), _examples(text))

    def is_called_implicitly(self, definition: Definition) -> bool:
        owner = enclosing(definition.node, _CONTAINERS)
        if owner is not None and (owner.type == "trait_item" or owner.child_by_field_name("trait")):
            return True
        attributes = self._attributes(definition.node)
        return definition.name == "main" or any(not _PLAIN_ATTRIBUTE.match(text_of(one)) for one in attributes)

    def is_abstract(self, function: Node) -> bool:
        # Items that exist only for the documentation are never run.
        only_for_docs = self._has_attribute(function, re.compile(r"#\[cfg\(doc\)"))
        return only_for_docs or enclosing(function, ("trait_item",)) is not None


def _name(item: Node) -> str:
    if item.type == "impl_item":
        return f"{field_text(item, 'trait')} {field_text(item, 'type')}".strip()
    return field_text(item, "name")


def _path(item: Node) -> str:
    """The names of the enclosing modules and impls."""
    return "::".join([_name(parent) for parent in ancestors(item) if parent.type in _CONTAINERS][::-1])


def _qualified_name(item: Node) -> str:
    return f"{_path(item)}::{_name(item)}".removeprefix("::")


def _examples(markdown: str) -> str:
    """The blocks of Rust code, each with the words after its opening fence, and without its comments."""
    lines = []
    is_open = is_rust = False
    for line in map(str.strip, markdown.splitlines()):
        if line.startswith("```"):
            is_open = not is_open
            is_rust = is_open and bool(_RUST_FENCE_WORDS.fullmatch(line.lstrip("`")))
        if is_rust and line and not line.startswith("//"):
            lines.append(line)
    return "\n".join(lines)
