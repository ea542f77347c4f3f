"""Finds the definitions, and compiles each only when one of the files that it read has changed.

A source format is a module here with `compile_source(reader, start) -> Definitions`. Those modules
import PyYAML, pydantic, pathspec and networkx, so nothing imports them while the cache is good.
"""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from gatedeck.domain import plugins
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.definitions import CONTRACT, Definitions, Gate, Mission, Problem
from gatedeck.domain.model.records import stem
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import LEDGER, Storage

MISSION_FILE = CONTRACT
HISTORY_FILE = "mission-history.yaml"
MORE_MISSIONS = ".mission/missions"
FORGE_MISSIONS = ".missionforge/missions"
CHANGE_HOMES = ("changes", "openspec/changes")
ROOT_MARKERS = (
    MISSION_FILE,
    MORE_MISSIONS,
    ".missionforge",
    ".musts",
    "openspec/changes",
    "spec-superflow.config.json",
)
_SIGNS_OF_A_CHANGE = {"proposal.md", "tasks.md", "specs", ".spec-superflow.yaml", ".openspec.yaml", "gatedeck.yaml"}
# Misspelt manifests too, so that their checks do not go missing unseen.
_MUSTS_FILES = ("musts.yml", "musts.yaml", ".mustsignore", ".ignore")


def _plugin_sources(cache: Cache) -> dict[str, str]:
    known: dict[str, str] | None = cache.get("plugins")
    if known is None:
        cache.put("plugins", "", known := plugins.registered(plugins.SOURCES))
    return known


def _change_folders(reader: Reader, checkout: Checkout | None = None) -> Iterator[str]:
    for home in CHANGE_HOMES:
        names = [name for name in reader.names(home) if name != "archive"]
        # Under audit, a change that this branch archived is judged like any other.
        if checkout and checkout.base_branch:
            archived = (f"archive/{name}" for name in reader.names(f"{home}/archive"))
            at_base = f"{checkout.base_branch.commit}:./{home}"
            names += [name for name in archived if checkout.git.query("cat-file", "-e", f"{at_base}/{name}") is None]
        yield from (
            f"{home}/{name}"
            for name in names
            if _SIGNS_OF_A_CHANGE & set(map(str.lower, reader.names(f"{home}/{name}")))
        )


def _discover(reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[tuple[str, str, Any]]:
    """Each source's module, its name in the cache, and what it starts from. Without `facts`, only the missions'."""
    top = reader.names(".")
    missions = [MISSION_FILE] if MISSION_FILE in top else []
    missions += [
        f"{MORE_MISSIONS}/{name}"
        for name in reader.names(MORE_MISSIONS)
        if name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")
    ]
    yield from (("mission_spec.compile", path, path) for path in missions)
    for name in reader.names(FORGE_MISSIONS):
        if reader.names(folder := f"{FORGE_MISSIONS}/{name}"):
            yield "missionforge.compile", folder, folder
    yield from (("openspec.compile", folder, folder) for folder in _change_folders(reader, checkout))
    musts_files = checkout.tree.named(_MUSTS_FILES) if checkout else []
    if any(path.lower().endswith((".yml", ".yaml")) for path in musts_files):
        yield "musts.compile", "musts", musts_files
    for name, plugin in _plugin_sources(cache).items():
        if name in top:
            yield "plugin", name, [name, plugin]
    if checkout and HISTORY_FILE in top:
        yield "mission_spec.history", HISTORY_FILE, HISTORY_FILE


def compiled(reader: Reader, cache: Cache, function: str, name: str, start: Any) -> Any:
    """The JSON-shaped result of `function(reader, start)`, which is given as `module.name`."""
    name, key = f"{function}-{stem(name)}", repr(start)
    known = cache.get(name, key)
    if known is not None and reader.afresh().finds_unchanged(known["read"]):
        return known["result"]
    module, _, attribute = function.rpartition(".")
    reader = reader.afresh()
    # Through JSON at once, so that a fresh result and a cached one are alike in every way.
    result = json.loads(json.dumps(getattr(import_module(f"{__package__}.{module}"), attribute)(reader, start)))
    cache.put(name, key, {"read": reader.read_so_far, "result": result})
    return result


def is_in_use(storage: Storage, git: Git) -> bool:
    """Whether anything here could define a gate. It writes nothing, not even a cache."""
    return (
        any(os.path.lexists(storage.path(marker)) for marker in (*ROOT_MARKERS, LEDGER))
        or any(_change_folders(Reader(storage)))
        or bool(git.query("ls-files", "--cached", "--others", "--exclude-standard", "--", ":(glob)**/MUSTS.yml"))
    )


def load_definitions(checkout: Checkout) -> Definitions:
    return _load(Reader(checkout.storage, checkout.staged_definitions()), checkout.cache, checkout)


def load_missions(storage: Storage, cache: Cache) -> Definitions:
    """Without the folder gates, which only git can find."""
    return _load(Reader(storage), cache, None)


def _load(reader: Reader, cache: Cache, checkout: Checkout | None) -> Definitions:
    parts = [
        Definitions.decode(compiled(reader, cache, f"{module}.compile_source", name, start))
        for module, name, start in _discover(reader, cache, checkout)
    ]
    problems = [problem for part in parts for problem in part.problems]
    files_of: dict[str, str] = {}

    def is_new(found: Mission | Gate) -> bool:
        if taken := files_of.get(found.id):
            message = f"the id '{found.id}' is taken by {taken}"
            problems.append(Problem("error", found.file, found.line, message, "give one of them another"))
        elif isinstance(found, Gate) or any(part.folder_gates for part in parts):
            files_of.update(dict.fromkeys(found.subjects(), found.file))
        else:
            files_of[found.id] = found.file
        return not taken

    missions = tuple(mission for part in parts for mission in part.missions if is_new(mission))
    folder_gates = tuple(gate for part in parts for gate in part.folder_gates if is_new(gate))
    return Definitions(missions, folder_gates, tuple(problems), parts[-1].history if parts else {})
