"""A file that a plugin turns into a mission, in the shape of `mission.yaml`."""

import json

from .. import plugins
from ..errors import GatedeckError
from ..model import Definitions, Problem
from .mission_file import compile_source as compile_mission
from .reader import Reader, UnreadableFileError


def compile_source(reader: Reader, source: list[str]) -> Definitions:
    path, plugin = source
    try:
        as_json = plugins.call(
            plugin, lambda found: json.dumps({"mission": found}, ensure_ascii=False).encode(), reader.content(path)
        )
    except (GatedeckError, UnreadableFileError) as error:
        return Definitions(problems=(Problem("error", path, None, str(error)),))
    return compile_mission(reader.seeing({path: as_json}), path)
