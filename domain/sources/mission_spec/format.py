"""Names the files of Mission Spec, and finds the missions among them."""

from collections.abc import Iterator

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Definitions, Mission, NewSubMission
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage

MISSION_FILE = "mission.yaml"
HISTORY_FILE = "mission-history.yaml"
MORE_MISSIONS = ".mission/missions"
CURRENT_STATE = ".mission/CURRENT_STATE.md"
PLAYBOOK = ".mission/reconstruction/REBUILD_PLAYBOOK.md"
ARCHITECTURE = ".mission/architecture/ARCHITECTURE_CURRENT.yaml"
API = ".mission/interfaces/API_REGISTRY.yaml"
TRACES = ".mission/traceability/TRACE_MATRIX.yaml"
HISTORY = Source(HISTORY_FILE, HISTORY_FILE)


class MissionSpec(Format):
    name = "mission-spec"
    root_markers = (MISSION_FILE, MORE_MISSIONS)

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        root_names = reader.names(".")
        if MISSION_FILE in root_names:
            yield Source(MISSION_FILE, MISSION_FILE)
        for name in reader.names(MORE_MISSIONS):
            if name.lower().endswith((".yaml", ".yml")) and not name.startswith("."):
                yield Source(f"{MORE_MISSIONS}/{name}", f"{MORE_MISSIONS}/{name}")
        if checkout and HISTORY_FILE in root_names:
            yield HISTORY

    def compile(self, reader: Reader, start: str) -> Definitions:
        from gatedeck.domain.sources.mission_spec import compile, history

        if start == HISTORY_FILE:
            return history.compile_source(reader, start)
        definitions = compile.compile_source(reader, start)
        if start != MISSION_FILE:
            return definitions
        # The history and the decision records are about this one mission.
        missions = (
            mission._replace(notes=mission.notes._replace(history_subject=start)) for mission in definitions.missions
        )
        return definitions._replace(missions=tuple(missions))

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        return OwnedPaths(files=(MISSION_FILE, HISTORY_FILE))

    def add_sub_mission(self, storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
        from gatedeck.domain.sources.mission_spec.edit import add_sub_mission

        return add_sub_mission(storage, mission, new)

    def merges_with(self, path: str, mission: Mission) -> bool:
        return path == HISTORY_FILE
