"""The hand-kept registries under `.mission/`. Any shape is read as far as it goes; they decide no gate."""

from typing import Any

from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import Document
from gatedeck.domain.sources.common.yaml_read import Map
from gatedeck.domain.sources.mission_spec.format import API, ARCHITECTURE, TRACES

_PLACES = {
    "modules": (ARCHITECTURE, ("modules",), ("id", "path", "responsibility"), ("depends_on",)),
    "functions": (API, ("public_api", "functions"), ("name", "signature", "module"), ()),
    "traces": (TRACES, ("requirements",), ("criterion", "eval_type"), ("code", "tests")),
}


def _under(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _texts(value: Any) -> list[str]:
    return [text for item in (value if isinstance(value, list) else [value]) if (text := _text(item))]


def compile_registries(reader: Reader) -> dict[str, Any]:
    problems: list[Problem] = []
    found: dict[str, Any] = {}
    for name, (file, keys, text_keys, list_keys) in _PLACES.items():
        data = Document(file, problems).read(reader) if reader.has(file) else None
        entries = _under(data, *keys)
        found[name] = [
            {
                "file": file,
                "line": entry.line,
                **{k: _text(entry.get(k)) for k in text_keys},
                **{k: _texts(entry.get(k)) for k in list_keys},
            }
            for entry in (entries if isinstance(entries, list) else ())
            if isinstance(entry, Map)
        ]
        if name == "modules":
            found["pipeline"] = " → ".join(_texts(_under(data, "data_flow", "pipeline")))
    return found | {"problems": [problem._replace(severity="warning") for problem in problems]}
