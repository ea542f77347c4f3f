"""Adds to a YAML file by inserting text, so that its comments, order and line ends stay as they are."""

import json
import math
from collections.abc import Sequence
from typing import Any

import yaml

from ..errors import GatedeckError
from .yaml_tree import YamlError, read_yaml

_BOM = "\ufeff"


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def block(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


def _child(node: Any, key: str) -> tuple[Any, Any] | None:
    return next(((name, value) for name, value in node.value if name.value == key), None)


def _end_of(node: Any, text: str) -> int:
    """The start of the line after a block collection's last value."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return text.index("\n", node.end_mark.index - 1) + 1


def _inserted(text: str, node: Any, addition: Any) -> str:
    if node.flow_style:
        at = node.value[-1] if node.value else None
        end = (at[1] if isinstance(at, tuple) else at).end_mark.index if at else node.start_mark.index + 1
        return text[:end] + (", " if at else "") + json.dumps(addition, ensure_ascii=False)[1:-1] + text[end:]
    first = node.value[0][0] if isinstance(node, yaml.MappingNode) else node.value[0]
    column = first.start_mark.column - (2 if isinstance(node, yaml.SequenceNode) else 0)
    return _spliced(text, _end_of(node, text), column, addition)


def _spliced(text: str, at: int, column: int, addition: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[:at] + "".join(" " * column + line + newline for line in block(addition).split("\n")[:-1]) + text[at:]


def extend(content: bytes, path: Sequence[str], addition: dict[str, Any] | list[str]) -> bytes:
    """Add keys to the map, or items to the list, at `path`. Its last step need not exist yet."""
    try:
        original = content.decode()
        text = original.removeprefix(_BOM)
        text += "" if text.endswith("\n") else "\r\n" if "\r\n" in text else "\n"
        parent = yaml.compose(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        expected = holder = read_yaml(content)
        for key in path[:-1]:
            parent, holder = (_child(parent, key) or (None, None))[1], holder[key]
        found = _child(parent, path[-1])
        if found is None:
            text = _inserted(text, parent, {path[-1]: addition})
        elif isinstance(found[1], yaml.ScalarNode):
            text = _spliced(
                text, text.index("\n", found[0].end_mark.index) + 1, found[0].start_mark.column + 2, addition
            )
        else:
            text = _inserted(text, found[1], addition)
        edited = ((_BOM if original.startswith(_BOM) else "") + text).encode()
        before: Any = holder.get(path[-1]) or type(addition)()
        holder[path[-1]] = {**before, **addition} if isinstance(addition, dict) else [*before, *addition]
        if read_yaml(edited) == expected:
            return edited
    except (UnicodeError, YamlError, yaml.YAMLError):
        pass
    raise GatedeckError(
        f"cannot add to `{path[-1]}` without disturbing the file's layout; add this by hand:\n{block(addition)}"
    )
