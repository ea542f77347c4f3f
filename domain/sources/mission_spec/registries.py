"""Reads the hand-kept registries under `.mission/`. They decide no gate, so whatever fits is read from any shape."""

from typing import Any

from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import Document
from gatedeck.domain.sources.common.yaml_read import Map
from gatedeck.domain.sources.mission_spec.format import API, ARCHITECTURE, TRACES

# Each registry has a file, the keys that lead to its entries, an entry's text keys, and an entry's list keys.
_REGISTRIES = {
    "modules": (ARCHITECTURE, ("modules",), ("id", "path", "responsibility"), ("depends_on",)),
    "functions": (API, ("public_api", "functions"), ("name", "signature", "module"), ()),
    "traces": (TRACES, ("requirements",), ("criterion", "eval_type"), ("code", "tests")),
}


def _value_at(data: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(data, dict):
            return None
        data = data.get(key)
    return data


def _text(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _texts(value: Any) -> list[str]:
    if not isinstance(value, list):
        value = [value]
    return [text for text in map(_text, value) if text]


def compile_registries(reader: Reader) -> dict[str, Any]:
    problems: list[Problem] = []
    found: dict[str, Any] = {}
    for name, (file, keys, text_keys, list_keys) in _REGISTRIES.items():
        data = None
        if reader.has(file):
            data = Document(file, problems).read(reader)
        entries = _value_at(data, *keys)
        if not isinstance(entries, list):
            entries = []
        found[name] = [
            {
                "file": file,
                "line": entry.line,
                **{key: _text(entry.get(key)) for key in text_keys},
                **{key: _texts(entry.get(key)) for key in list_keys},
            }
            for entry in entries
            if isinstance(entry, Map)
        ]
        if name == "modules":
            found["pipeline"] = " → ".join(_texts(_value_at(data, "data_flow", "pipeline")))
    return found | {"problems": [problem._replace(severity="warning") for problem in problems]}
