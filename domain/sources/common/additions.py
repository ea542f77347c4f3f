"""Provides the steps that the formats share when they add a sub-mission."""

from collections.abc import Sequence
from typing import Any

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.sources.common.yaml_edit import Editor
from gatedeck.domain.system.storage import Storage


def extended_file(storage: Storage, file: str, path: Sequence[str], addition: dict[str, Any] | list[str]) -> bytes:
    editor = Editor(file, storage.read(file))
    editor.extend(path, addition)
    return editor.result()


def without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def refuse_taken(mission: Mission, sub_id: str) -> None:
    if any(sub.id.casefold() == sub_id.casefold() for sub in mission.sub_missions):
        raise RefusedError(f"{sub_id} exists already")
