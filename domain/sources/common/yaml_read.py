"""Reads YAML with its line numbers. Every scalar is read as text, and a duplicate key is an error."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

MAX_DEPTH = 64
# Values are counted with every alias expanded, which stops an alias bomb.
MAX_VALUES = 1_000_000
# A long scalar counts as one more value for each run of this many characters.
_CHARACTERS_PER_VALUE = 64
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
    """Marks text that was written without quotes."""


def typed(value: Any) -> Any:
    """Converts plain scalars to their YAML 1.2 types, for settings that go to a program as JSON."""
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
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d\d?)?", value):
        return float(value)
    return str(value)


class YamlError(Exception):
    def __init__(self, line: int | None, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.line = line
        self.cause = cause
        self.remedy = remedy


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any) -> Any:
    if event.style:
        return event.value
    if event.value in _NULLS:
        return None
    return Plain(event.value)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._value_count = 0

    def value(self, event: Any, depth: int) -> Any:
        count_before = self._value_count
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise YamlError(_line(event), f"*{event.anchor} names no anchor", "put a pattern in quotes")
            value, size = self._anchors[event.anchor]
            self._count(size, event)
            return value
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise YamlError(_line(event), f"YAML reads {event.tag} as a tag", "put the value in quotes")
        if depth > MAX_DEPTH:
            raise YamlError(_line(event), f"nested deeper than the limit of {MAX_DEPTH}", "flatten it")
        if isinstance(event, yaml.ScalarEvent):
            self._count(1 + len(event.value) // _CHARACTERS_PER_VALUE, event)
            value = _scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            self._count(1, event)
            value = self._map(event, depth)
        else:
            self._count(1, event)
            value = self._items(depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._value_count - count_before)
        return value

    def _count(self, size: int, event: Any) -> None:
        self._value_count += size
        if self._value_count > MAX_VALUES:
            raise YamlError(_line(event), f"more than the limit of {MAX_VALUES:,} values", "use fewer aliases")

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
                found[key] = value
                found.lines[key] = _line(event)
        for source in merged:
            for key in source:
                if key not in found:
                    found[key] = source[key]
                    found.lines[key] = source.lines[key]
        return found


def read_yaml(content: bytes) -> Any:
    """Parses one document into maps, lists, text and None. Raises YamlError if it cannot."""
    try:
        events = iter(yaml.parse(content, Loader=LOADER))
        builder = _Builder(events)
        document = None
        for event in events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            value = builder.value(event, 0)
            if value is None:
                continue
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
    # These are the line of the error and the one above it.
    nearby_lines = []
    if line:
        nearby_lines = content.split(b"\n")[max(0, line - 2) : line]
    error_line = nearby_lines[-1] if nearby_lines else b""
    if b"\t" in error_line:
        return YamlError(line, "not valid YAML: a tab", "indent with spaces")
    if error_line.startswith(b"```"):
        return YamlError(line, "not valid YAML: a Markdown fence", "remove the lines of backticks")
    if "\xa0".encode() in b"".join(nearby_lines):
        return YamlError(line, "not valid YAML: a no-break space, here or on the line above", "type a plain space")
    remedy = "check the indentation, and quote text that holds `: ` or starts with a symbol"
    return YamlError(line, f"not valid YAML: {error.problem}", remedy)
