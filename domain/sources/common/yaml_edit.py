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
Path = Sequence[str | int]


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        # A YAML 1.2 reader takes a hash such as 12e4567 for a number.
        looks_like_more = "\n" in text or re.match(r"[\d.+-]", text)
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), '"' if looks_like_more else None)


_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)


def _checked(value: Any) -> Any:
    if re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False, default=str)):
        raise GatedeckError("some of that text is not UTF-8, and YAML holds no other; check the terminal's encoding")
    return value


def block(value: Any) -> str:
    return yaml.dump(_checked(value), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


def _inline(value: Any) -> str:
    return json.dumps(_checked(value), ensure_ascii=False)


class Editor:
    """Collects edits. `result` makes them, and proves by reading the text back that nothing else changed."""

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
        self._text += self._newline * self._lacks_last_newline
        self._root = yaml.compose(self._text, Loader=LOADER)

    def _find(self, path: Path) -> tuple[Any, Any, Any]:
        """The nodes of the last key and of its value, or None if it is absent; and the data that holds it."""
        holder: Any = None
        key_node, node, data = None, self._root, self.data
        for step in path:
            fits = isinstance(data, dict if isinstance(step, str) else list)
            if node is None or not fits:
                raise self._refusal()
            pairs = (
                [(None, node.value[step])]
                if isinstance(step, int)
                else [pair for pair in node.value if pair[0].value == step]
            )
            key_node, node = next(iter(pairs), (None, None))
            holder = data
            data = holder[step] if node else None
        return key_node, node, holder

    def _refusal(self) -> GatedeckError:
        return GatedeckError(
            f"{self._file} cannot be edited without disturbing its layout, so it is left alone; edit it by hand"
        )

    def _after(self, node: Any) -> int:
        """The start of the line after a node's last value."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return self._text.index("\n", node.end_mark.index - 1) + 1

    def _insert_lines(self, at: int, column: int, value: Any) -> None:
        lines = block(value).split("\n")[:-1]
        self._splices.append((at, at, "".join(" " * column + line + self._newline for line in lines)))

    def _insert(self, node: Any, addition: Any, *, first: bool) -> None:
        items = [item if isinstance(item, tuple) else (item, item) for item in node.value]
        if node.flow_style:
            at = items[-1][1].end_mark.index if items and not first else node.start_mark.index + 1
            inner = _inline(addition)[1:-1]
            self._splices.append((at, at, inner if not items else f"{inner}, " if first else f", {inner}"))
            return
        start = items[0][0].start_mark.index
        start = self._text.rindex("-", 0, start) if isinstance(node, yaml.SequenceNode) else start
        line_start = self._text.rfind("\n", 0, start) + 1
        self._insert_lines(line_start if first else self._after(node), start - line_start, addition)

    def extend(self, path: Path, addition: dict[str, Any] | list[Any], *, first: bool = False) -> None:
        """Add keys to the map, or items to the list, at `path`. Its last step need not exist yet."""
        key_node, node, holder = self._find(path)
        before: Any = (holder[path[-1]] if node else None) or type(addition)()
        if isinstance(before, dict) != isinstance(addition, dict) or isinstance(before, str):
            raise self._refusal()
        if node is None:
            self._insert(self._find(path[:-1])[1], {path[-1]: addition}, first=False)
        elif isinstance(node, yaml.ScalarNode) or (not node.value and isinstance(next(iter(addition)), dict)):
            self._splices.append((node.start_mark.index, node.end_mark.index, ""))
            self._insert_lines(
                self._text.index("\n", node.end_mark.index) + 1, key_node.start_mark.column + 2, addition
            )
        else:
            self._insert(node, addition, first=first)
        added = read_yaml(block(addition).encode())
        holder[path[-1]] = (
            {**before, **added} if isinstance(addition, dict) else [*added, *before] if first else [*before, *added]
        )

    def set(self, path: Path, value: Any) -> None:
        """Give a key, or an item, this value on one line. A missing key is added."""
        _, node, holder = self._find(path)
        wanted = read_yaml(_inline(value).encode())
        if node is None:
            self._insert(self._find(path[:-1])[1], {path[-1]: value}, first=False)
        elif holder[path[-1]] != wanted:
            start = node.start_mark.index
            end = start + len(self._text[start : node.end_mark.index].rstrip())
            self._splices.append((start, end, (" " if start == end else "") + _inline(value)))
        holder[path[-1]] = wanted

    def result(self) -> bytes:
        pieces, done = [self._bom], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[0]):
            pieces += [self._text[done:start], text]
            done = end
        rest = self._text[done:]
        edited = "".join([*pieces, rest.removesuffix(self._newline) if self._lacks_last_newline else rest]).encode()
        try:
            if read_yaml(edited) == self.data:
                return edited
        except YamlError:
            pass
        raise self._refusal()
