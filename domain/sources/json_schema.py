"""JSON Schemas of gatedeck's formats, for editors. They come from the models that read those formats."""

from typing import Any

from gatedeck.domain.model.records import SHAPE
from gatedeck.domain.sources.mission_spec.schema import MissionFile
from gatedeck.domain.sources.musts.compile import Manifest
from gatedeck.domain.sources.project.compile import ProjectFile
from pydantic import BaseModel, create_model

_fields: dict[str, Any] = {name: (shape, ...) for name, shape in {"format": int, "digest": str, **SHAPE}.items()}
_Record = create_model("Record", **_fields)
MODELS: dict[str, type[BaseModel]] = {
    "mission": MissionFile,
    "musts": Manifest,
    "project": ProjectFile,
    "record": _Record,
}


def json_schema(name: str) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **MODELS[name].model_json_schema()}
