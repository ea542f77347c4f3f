"""A file that a plugin turns into a mission, in the shape of `mission.yaml`."""

import json

from gatedeck.domain import plugins
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.definitions import Definitions, Problem
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.mission_spec.compile import compile_source as compile_mission


def compile_source(reader: Reader, source: list[str]) -> Definitions:
    path, plugin = source
    try:
        as_json = plugins.call(
            plugin, lambda found: json.dumps({"mission": found}, ensure_ascii=False).encode(), reader.content(path)
        )
    except (GatedeckError, UnreadableFileError) as error:
        return Definitions(problems=(Problem("error", path, None, str(error)),))
    return compile_mission(reader.seeing({path: as_json}), path)
