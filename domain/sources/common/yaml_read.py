"""YAML as its authors meant it: every scalar is text, a duplicate key is an error, and lines are kept."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

DEEPEST = 64
# Counted with every alias expanded, which is what stops an alias bomb.
MOST_VALUES = 1_000_000
_NULLS = ("", "~", "null", "Null", "NULL")
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Map(dict[str, Any]):
    def __init__(self, line: int | None = None) -> None:
        self.line = line
        self.lines: dict[Any, int] = {}


class Items(list[Any]):
    def __init__(self) -> None:
        self.lines: dict[Any, int] = {}


class Plain(str):
    """Text that stood without quotes."""


def typed(value: Any) -> Any:
    """As YAML 1.2 types it, for settings that go to a program as JSON."""
    if isinstance(value, dict):
        return {key: typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [typed(inner) for inner in value]
    if not isinstance(value, Plain):
        return value
    if value in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return value.lower() == "true"
    if re.fullmatch(r"[-+]?(0|[1-9]\d{0,18})", value):
        return int(value)
    return float(value) if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d\d?)?", value) else str(value)


class YamlError(Exception):
    def __init__(self, line: int | None, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.line, self.cause, self.remedy = line, cause, remedy


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def value(self, event: Any, depth: int) -> Any:
        before = self._values
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(_line(event), f"*{event.anchor} names no anchor", "put a pattern in quotes")
            value, size = self._anchors[event.anchor]
            self._count(size, event)
            return value
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise YamlError(_line(event), f"YAML reads {event.tag} as a tag", "put the value in quotes")
        if depth > DEEPEST:
            raise YamlError(_line(event), f"nested deeper than the limit of {DEEPEST}", "flatten it")
        if isinstance(event, yaml.ScalarEvent):
            self._count(1 + len(event.value) // 64, event)
            value = event.value if event.style else None if event.value in _NULLS else Plain(event.value)
        else:
            self._count(1, event)
            value = self._map(event, depth) if isinstance(event, yaml.MappingStartEvent) else self._items(depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _count(self, size: int, event: Any) -> None:
        self._values += size
        if self._values > MOST_VALUES:
            raise YamlError(_line(event), f"more than the limit of {MOST_VALUES:,} values", "use fewer aliases")

    def _items(self, depth: int) -> Items:
        items = Items()
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = _line(event)
            items.append(self.value(event, depth + 1))
        return items

    def _map(self, start: Any, depth: int) -> Map:
        found = Map(_line(start))
        merged: list[Any] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self.value(event, depth + 1)
            if isinstance(event, yaml.ScalarEvent):
                key = event.value
            if not isinstance(key, str):
                raise YamlError(_line(event), "a key is not plain text", "put it in quotes")
            if key in found:
                raise YamlError(_line(event), f"duplicate key '{key}', first on line {found.lines[key]}", "keep one")
            value = self.value(next(self._events), depth + 1)
            sources = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(source, Map) for source in sources):
                merged += sources
            else:
                found[key], found.lines[key] = value, _line(event)
        for source in merged:
            for key in (key for key in source if key not in found):
                found[key], found.lines[key] = source[key], source.lines[key]
        return found


def read_yaml(content: bytes) -> Any:
    """Maps, lists, text and None. Raises YamlError."""
    try:
        events = iter(yaml.parse(content, Loader=LOADER))
        builder, document = _Builder(events), None
        for event in events:
            if isinstance(event, yaml.NodeEvent) and (value := builder.value(event, 0)) is not None:
                if document is not None:
                    raise YamlError(_line(event), "a second YAML document", "remove the `---` above it")
                document = value
    except yaml.MarkedYAMLError as error:
        raise _explained(error, content) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise YamlError(line, f"not UTF-8 text ({error.reason})", "save the file as UTF-8") from None
    return document


def _explained(error: yaml.MarkedYAMLError, content: bytes) -> YamlError:
    line = error.problem_mark.line + 1 if error.problem_mark else None
    if b"\n<<<<<<< " in b"\n" + content:
        return YamlError(line, "it holds merge conflict markers", "finish the merge")
    lines = content.split(b"\n")[max(0, line - 2) : line] if line else []
    if b"\t" in b"".join(lines[-1:]):
        return YamlError(line, "not valid YAML: a tab", "indent with spaces")
    if b"".join(lines[-1:]).startswith(b"```"):
        return YamlError(line, "not valid YAML: a Markdown fence", "remove the lines of backticks")
    if "\xa0".encode() in b"".join(lines):
        return YamlError(line, "not valid YAML: a no-break space, here or on the line above", "type a plain space")
    remedy = "check the indentation, and quote text that holds `: ` or starts with a symbol"
    return YamlError(line, f"not valid YAML: {error.problem}", remedy)
