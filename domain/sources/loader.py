"""Loads a workspace's definitions from every format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.sparse import SparseFiles
from gatedeck.domain.model.definitions import PROJECT, Definitions, Gate, Mission, Problem
from gatedeck.domain.model.metadata import Metadata, OwnedPaths
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.sources.common.compile_cache import compiled
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.sources.project.format import PROJECT_FILE, no_project
from gatedeck.domain.sources.registry import FORMATS, format_named
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage

_OWN_PATHS = OwnedPaths(folders=(".mission/",))


def is_in_use(storage: Storage, git: Git) -> bool:
    """Whether anything here could define a gate. It writes nothing, not even a cache."""
    reader = Reader(storage)
    return reader.has(LEDGER) or any(source_format.is_in_use(reader, git) for source_format in FORMATS)


def find_metadata(storage: Storage, cache: Cache, sparse: SparseFiles | None = None) -> Metadata:
    reader = Reader(storage, sparse=sparse)
    return Metadata([_OWN_PATHS, *(source_format.owned_paths(reader, cache) for source_format in FORMATS)])


def other_inputs() -> tuple[str, ...]:
    """Gives the endings of the files that a format reads, and that are not its metadata."""
    return tuple(ending for source_format in FORMATS for ending in source_format.other_inputs)


def _staged_files(checkout: Checkout) -> dict[str, bytes]:
    """Gives the index's version of each definition that has unstaged edits, where the index is what is judged."""
    staged = {}
    for path in checkout.tree.unstaged:
        if path in checkout.metadata or path.endswith(other_inputs()):
            found = checkout.find(path, read=True)
            if found and found.content:
                staged[path] = found.content
    return staged


def load_definitions(checkout: Checkout) -> Definitions:
    return _load(Reader(checkout.storage, _staged_files(checkout), checkout.tree.sparse), checkout.cache, checkout)


def load_with_files(checkout: Checkout, files: Mapping[str, bytes | None]) -> Definitions:
    """Loads the definitions as they would be with these files in place of the checkout's. None hides a file."""
    reader = Reader(checkout.storage, {**_staged_files(checkout), **files}, checkout.tree.sparse)
    return _load(reader, Cache(checkout.storage, "base-"), checkout)


def load_missions(storage: Storage, cache: Cache) -> Definitions:
    """Loads the definitions without asking git, and so without the folder gates."""
    return _load(Reader(storage), cache, None)


def _compile(source_format: Format, start: Any, reader: Reader) -> Definitions:
    definitions = source_format.compile(reader, start)
    missions = (one._replace(notes=one.notes._replace(format=source_format.name)) for one in definitions.missions)
    return definitions._replace(missions=tuple(missions))


def load_source(source_format: Format, source: Source, reader: Reader, cache: Cache) -> Definitions:
    def compile(reader: Reader) -> Sequence[Any]:
        return _compile(source_format, source.start, reader).encode()

    return Definitions.decode(compiled(reader, cache, f"{source_format.name} {source.name}", compile, source.start))


def compile_edited(reader: Reader, mission: Mission) -> Mission:
    """Compiles a mission through a reader that shows an edit to it. Refuses an edit that would break it."""
    source_format = format_named(mission.notes.format)
    result = _compile(source_format, source_format.start_of(mission), reader)
    for problem in result.problems:
        if problem.severity == "error":
            raise GatedeckError(f"nothing was changed: {problem.message}; {problem.remedy}")
    return result.missions[0]


def _unknown_checks(project: Mission, missions: Sequence[Mission]) -> Iterator[Problem]:
    known = {gate.id for gate in project.gates}
    for mission in missions:
        for _, gate_id in mission.criteria:
            if (
                gate_id.startswith(f"{PROJECT}/")
                and mission.id != PROJECT
                and gate_id not in known
                and not project.broken
            ):
                message = f"a criterion names {gate_id}, which {PROJECT_FILE} does not define"
                yield Problem("warning", mission.file, mission.line, message, "add that check, or name another")


def _load(reader: Reader, cache: Cache, checkout: Checkout | None) -> Definitions:
    parts = [
        load_source(source_format, source, reader, cache)
        for source_format in FORMATS
        for source in source_format.discover(reader, cache, checkout)
    ]
    problems = [problem for part in parts for problem in part.problems]
    has_folder_gates = any(part.folder_gates for part in parts)
    file_by_id: dict[str, str] = {}

    def take_id(found: Mission | Gate) -> bool:
        if taken_by := file_by_id.get(found.id):
            message = f"the id '{found.id}' is taken by {taken_by}"
            problems.append(Problem("error", found.file, found.line, message, "give one of them another"))
            return False
        # Only a folder gate's id can clash with that of a mission's part.
        file_by_id.update(dict.fromkeys(found.subjects() if has_folder_gates else [found.id], found.file))
        return True

    missions = tuple(mission for part in parts for mission in part.missions if take_id(mission))
    folder_gates = tuple(gate for part in parts for gate in part.folder_gates if take_id(gate))
    if not missions or not missions[0].notes.is_permanent:
        missions = (no_project([mission.id for mission in missions]), *missions)
    problems += _unknown_checks(missions[0], missions[1:])
    history = next((part.history for part in parts if part.history), {})
    return Definitions(missions, folder_gates, tuple(problems), history)
