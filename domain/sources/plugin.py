"""Reads the files that a plugin turns into a mission, in the shape of `mission.yaml`."""

import json
from collections.abc import Iterator, Sequence

from gatedeck.domain import plugins
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Definitions, Mission, Problem
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.system.cache import Cache


def _plugins_in_use(reader: Reader, cache: Cache) -> dict[str, str]:
    """Gives each file at the workspace's root that a plugin reads, with that plugin."""
    installed: dict[str, str] | None = cache.get("plugins")
    if installed is None:
        installed = plugins.registered(plugins.SOURCES)
        cache.put("plugins", "", installed)
    return {file: plugin for file, plugin in installed.items() if file in reader.names(".")}


def _as_mission_file(mission: object) -> bytes:
    return json.dumps({"mission": mission}, ensure_ascii=False).encode()


class PluginFormat(Format):
    name = "plugin"

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        for file, plugin in _plugins_in_use(reader, cache).items():
            yield Source(file, [file, plugin])

    def compile(self, reader: Reader, start: Sequence[str]) -> Definitions:
        from gatedeck.domain.sources.mission_spec.compile import compile_source

        file, plugin = start
        try:
            content = plugins.call(plugin, _as_mission_file, reader.content(file))
        except (GatedeckError, UnreadableFileError) as error:
            return Definitions(problems=(Problem("error", file, None, str(error)),))
        return compile_source(reader.with_overlay({file: content}), file)

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        return OwnedPaths(files=tuple(_plugins_in_use(reader, cache)))

    def start_of(self, mission: Mission) -> list[str]:
        return [mission.file, plugins.registered(plugins.SOURCES)[mission.file]]
