"""Finds MissionForge's missions, and names the folder that it owns."""

from collections.abc import Iterator

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Definitions, Mission, NewSubMission
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage

_HOME = ".missionforge"
_MISSIONS = f"{_HOME}/missions"


class MissionForge(Format):
    name = "missionforge"
    root_markers = (_HOME,)
    # Each mission in there has a `mission.yaml`, which is not Mission Spec's.
    private_folders = (_HOME,)

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        for name in reader.names(_MISSIONS):
            folder = f"{_MISSIONS}/{name}"
            if reader.names(folder):
                yield Source(folder, folder)

    def compile(self, reader: Reader, start: str) -> Definitions:
        from gatedeck.domain.sources.missionforge.compile import compile_source

        return compile_source(reader, start)

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        return OwnedPaths(folders=(f"{_HOME}/",))

    def start_of(self, mission: Mission) -> str:
        return mission.file.rpartition("/")[0]

    def add_sub_mission(self, storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
        from gatedeck.domain.sources.missionforge.edit import add_sub_mission

        return add_sub_mission(storage, mission, new)

    def merges_with(self, path: str, mission: Mission) -> bool:
        return mission.notes.format == self.name and path.startswith(f"{self.start_of(mission)}/")
