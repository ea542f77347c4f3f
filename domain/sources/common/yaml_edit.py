"""Edits a YAML file by splicing its text, so that its comments, order and line ends stay as they are."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import yaml
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.sources.common.yaml_read import LOADER, YamlError, read_yaml

_BOM = "\ufeff"
_INDENT = 2
Path = Sequence[str | int]


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        # A YAML 1.2 reader takes a hash such as 12e4567 for a number.
        needs_quotes = "\n" in text or re.match(r"[\d.+-]", text)
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), '"' if needs_quotes else None)


_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)


def _require_utf8(value: Any) -> Any:
    if re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False, default=str)):
        raise GatedeckError("some of that text is not UTF-8, and YAML holds no other; check the terminal's encoding")
    return value


def block(value: Any) -> str:
    return yaml.dump(_require_utf8(value), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


def _inline(value: Any) -> str:
    return json.dumps(_require_utf8(value), ensure_ascii=False)


def _is_list_of_maps(addition: dict[str, Any] | list[Any]) -> bool:
    return isinstance(addition, list) and isinstance(addition[0], dict)


def _child_nodes(node: Any, step: str | int) -> tuple[Any, Any]:
    """Gives the nodes of a key and its value, or two Nones if it is absent. A list's item has no key node."""
    if isinstance(step, int):
        return None, node.value[step]
    for key_node, value_node in node.value:
        if key_node.value == step:
            return key_node, value_node
    return None, None


class Editor:
    """Collects edits. `result` applies them, and reads the text back to prove that nothing else changed."""

    def __init__(self, file: str, content: bytes) -> None:
        self._file = file
        self._splices: list[tuple[int, int, str]] = []
        try:
            original = content.decode()
            self.data = read_yaml(content)
        except (UnicodeError, YamlError):
            raise GatedeckError(
                f"{file} is not valid YAML in UTF-8, so it is left alone; see `gatedeck validate`"
            ) from None
        self._bom = _BOM if original.startswith(_BOM) else ""
        self._newline = "\r\n" if "\r\n" in original else "\n"
        self._text = original.removeprefix(_BOM)
        self._lacks_last_newline = not self._text.endswith("\n")
        if self._lacks_last_newline:
            self._text += self._newline
        self._root = yaml.compose(self._text, Loader=LOADER)

    def _find(self, path: Path) -> tuple[Any, Any, Any]:
        """Gives the node of the path's last key, the node of its value, and the data that contains it.

        Both nodes are None if the key is absent.
        """
        container: Any = None
        key_node = None
        node = self._root
        data = self.data
        for step in path:
            expected_type = dict if isinstance(step, str) else list
            if node is None or not isinstance(data, expected_type):
                raise self._refusal()
            key_node, node = _child_nodes(node, step)
            container = data
            data = container[step] if node else None
        return key_node, node, container

    def _refusal(self) -> GatedeckError:
        return GatedeckError(
            f"{self._file} cannot be edited without disturbing its layout, so it is left alone; edit it by hand"
        )

    def _next_line_start(self, node: Any) -> int:
        """Gives the offset at which the line after a node's last value starts."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            if isinstance(node, yaml.MappingNode):
                _, node = node.value[-1]
            else:
                node = node.value[-1]
        return self._text.index("\n", node.end_mark.index - 1) + 1

    def _insert_lines(self, at: int, column: int, value: Any) -> None:
        lines = block(value).split("\n")[:-1]
        self._splices.append((at, at, "".join(" " * column + line + self._newline for line in lines)))

    def _insert(self, node: Any, addition: Any, *, first: bool) -> None:
        if node.flow_style:
            self._insert_inline(node, addition, first=first)
            return
        if isinstance(node, yaml.SequenceNode):
            start = self._text.rindex("-", 0, node.value[0].start_mark.index)
        else:
            first_key, _ = node.value[0]
            start = first_key.start_mark.index
        line_start = self._text.rfind("\n", 0, start) + 1
        at = line_start if first else self._next_line_start(node)
        self._insert_lines(at, start - line_start, addition)

    def _insert_inline(self, node: Any, addition: Any, *, first: bool) -> None:
        """Adds to a list or map that is written in brackets."""
        text = _inline(addition)[1:-1]
        at = node.start_mark.index + 1
        if node.value and first:
            text = f"{text}, "
        elif node.value:
            last = node.value[-1]
            if isinstance(node, yaml.MappingNode):
                _, last = last
            at = last.end_mark.index
            text = f", {text}"
        self._splices.append((at, at, text))

    def extend(self, path: Path, addition: dict[str, Any] | list[Any], *, first: bool = False) -> None:
        """Adds keys to the map, or items to the list, at `path`. The path's last step need not exist yet."""
        key_node, node, container = self._find(path)
        before: Any = type(addition)()
        if node and container[path[-1]]:
            before = container[path[-1]]
        if isinstance(before, dict) != isinstance(addition, dict) or isinstance(before, str):
            raise self._refusal()
        if node is None:
            self._add_key(path, addition)
        elif isinstance(node, yaml.ScalarNode) or (not node.value and _is_list_of_maps(addition)):
            # The empty value is replaced by a block on the lines below its key.
            self._splices.append((node.start_mark.index, node.end_mark.index, ""))
            next_line = self._text.index("\n", node.end_mark.index) + 1
            self._insert_lines(next_line, key_node.start_mark.column + _INDENT, addition)
        else:
            self._insert(node, addition, first=first)
        added = read_yaml(block(addition).encode())
        if isinstance(addition, dict):
            container[path[-1]] = {**before, **added}
        elif first:
            container[path[-1]] = [*added, *before]
        else:
            container[path[-1]] = [*before, *added]

    def _add_key(self, path: Path, value: Any) -> None:
        _, parent_node, _ = self._find(path[:-1])
        self._insert(parent_node, {path[-1]: value}, first=False)

    def set(self, path: Path, value: Any) -> None:
        """Gives a key or an item this value, written on one line. It adds a key that is missing."""
        _, node, container = self._find(path)
        wanted = read_yaml(_inline(value).encode())
        if node is None:
            self._add_key(path, value)
        elif container[path[-1]] != wanted:
            start = node.start_mark.index
            end = start + len(self._text[start : node.end_mark.index].rstrip())
            text = _inline(value)
            if start == end:
                text = f" {text}"
            self._splices.append((start, end, text))
        container[path[-1]] = wanted

    def result(self) -> bytes:
        pieces = [self._bom]
        copied_to = 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[0]):
            pieces += [self._text[copied_to:start], text]
            copied_to = end
        rest = self._text[copied_to:]
        if self._lacks_last_newline:
            rest = rest.removesuffix(self._newline)
        edited = "".join([*pieces, rest]).encode()
        try:
            if read_yaml(edited) == self.data:
                return edited
        except YamlError:
            pass
        raise self._refusal()
