"""Finds the definitions, and compiles each only when one of the files that it read has changed.

A source format is a module here with `compile_source(reader, path) -> Definitions`. Those modules
import PyYAML, pydantic, pathspec and networkx, so nothing imports them while the cache is good.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ..cache import Cache
from ..facts import Facts
from ..model import Definitions, Mission, Problem
from ..records import stem
from ..storage import Storage
from .reader import Reader

MISSION_FILE = "mission.yaml"
HISTORY_FILE = "mission-history.yaml"
MORE_MISSIONS = ".mission/missions"
FORGE_MISSIONS = ".missionforge/missions"
ROOT_MARKERS = (MISSION_FILE, MORE_MISSIONS, ".missionforge")


def _discover(facts: Facts) -> Iterator[tuple[str, str]]:
    """Each source's module, and the path that it starts from."""
    storage = facts.storage
    top = storage.names(".")
    if MISSION_FILE in top:
        yield "mission_file", MISSION_FILE
    for name in sorted(storage.names(MORE_MISSIONS)):
        if name.lower().endswith((".yaml", ".yml")) and not name.startswith("."):
            yield "mission_file", f"{MORE_MISSIONS}/{name}"
    for name in sorted(storage.names(FORGE_MISSIONS)):
        if storage.names(f"{FORGE_MISSIONS}/{name}"):
            yield "missionforge", f"{FORGE_MISSIONS}/{name}"
    if HISTORY_FILE in top:
        yield "history_file", HISTORY_FILE


def compiled(storage: Storage, cache: Cache, module: str, function: str, path: str) -> Any:
    """The JSON-shaped result of `module.function(reader, path)`."""
    name = f"{function}-{stem(path)}"
    known = cache.get(name)
    if known is not None and Reader(storage).finds_unchanged(known["read"]):
        return known["result"]
    import json

    reader = Reader(storage)
    # Through JSON at once, so that a fresh result and a cached one are alike in every way.
    result = json.loads(json.dumps(getattr(import_module(f"{__name__}.{module}"), function)(reader, path)))
    cache.put(name, "", {"read": reader.read_so_far, "result": result})
    return result


def load_definitions(facts: Facts, cache: Cache) -> Definitions:
    parts = [
        Definitions.decode(compiled(facts.storage, cache, module, "compile_source", path))
        for module, path in _discover(facts)
    ]
    problems = [problem for part in parts for problem in part.problems]
    missions: dict[str, Mission] = {}
    for mission in (mission for part in parts for mission in part.missions):
        if first := missions.get(mission.id):
            message = f"the mission id '{mission.id}' is taken by {first.file}"
            problems.append(Problem("error", mission.file, mission.line, message, "give it another `id`"))
        else:
            missions[mission.id] = mission
    folder_gates = tuple(gate for part in parts for gate in part.folder_gates)
    return Definitions(tuple(missions.values()), folder_gates, tuple(problems))
