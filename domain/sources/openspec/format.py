"""Where OpenSpec and spec-superflow keep their changes."""

from collections.abc import Iterator

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.definitions import CheckedResult, Definitions, Gate, Mission, NewSubMission
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.model.records import Snapshot
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.sources.openspec.paths import SETTINGS_FILE, archived_id
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage

_SUPERFLOW_HOME, _OPENSPEC_HOME = "changes", "openspec/changes"
_HOMES = (_SUPERFLOW_HOME, _OPENSPEC_HOME)
_SUPERFLOW_CONFIG = "spec-superflow.config.json"
_SIGNS_OF_OPENSPEC = (_OPENSPEC_HOME, "openspec/specs", "openspec/config.yaml", "openspec/project.md")
_SIGNS_OF_A_CHANGE = {"proposal.md", "tasks.md", "specs", ".spec-superflow.yaml", ".openspec.yaml", SETTINGS_FILE}

# Paths inside a home. Any one of the first makes its folder a change, so those are owned even once they are deleted.
_DEFINING_FILES = r"(?i)(?!archive/)[^/]+/((proposal|tasks)\.md$|gatedeck\.yaml$|specs/|\.(spec-superflow|openspec))"
_OTHER_FILES = r"(?i)[^/]+/((design|execution-contract)\.md$|\.superpowers)|archive/([^/]+/|[^/]*\.(md|gitkeep)$)"
_OPENSPEC_DOCUMENTS = r"(?i).*\.(md|ya?ml|gitkeep)$"


def _is_change(reader: Reader, folder: str) -> bool:
    return not _SIGNS_OF_A_CHANGE.isdisjoint(map(str.lower, reader.names(folder)))


def _changes_in(reader: Reader, folder: str) -> Iterator[str]:
    folders = (f"{folder}/{name}" for name in reader.names(folder) if name != "archive")
    return (one for one in folders if _is_change(reader, one))


def _uses_superflow(reader: Reader) -> bool:
    folders = (_SUPERFLOW_HOME, f"{_SUPERFLOW_HOME}/archive")
    return reader.has(_SUPERFLOW_CONFIG) or any(any(_changes_in(reader, folder)) for folder in folders)


class OpenSpec(Format):
    name = "openspec"
    root_markers = (_OPENSPEC_HOME, _SUPERFLOW_CONFIG)
    prose_terms = ("proposal.md", "design.md")

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        for home in _HOMES:
            yield from (Source(folder, folder) for folder in _changes_in(reader, home))
            # For `verify`, a change that this branch archived is judged like any other.
            if checkout and checkout.base_branch:
                for folder in _changes_in(reader, f"{home}/archive"):
                    if checkout.git.query("cat-file", "-e", f"{checkout.base_branch.commit}:./{folder}") is None:
                        yield Source(folder, folder)

    def compile(self, reader: Reader, start: str) -> Definitions:
        from gatedeck.domain.sources.openspec.compile import compile_source

        return compile_source(reader, start)

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        patterns = [(f"{home}/", _DEFINING_FILES) for home in _HOMES]
        if _uses_superflow(reader):
            patterns.append((f"{_SUPERFLOW_HOME}/", _OTHER_FILES))
        if any(map(reader.has, _SIGNS_OF_OPENSPEC)):
            patterns += [(f"{_OPENSPEC_HOME}/", _OTHER_FILES), ("openspec/", _OPENSPEC_DOCUMENTS)]
        return OwnedPaths(files=(_SUPERFLOW_CONFIG,), patterns=tuple(patterns))

    def is_in_use(self, reader: Reader, git: Git) -> bool:
        return super().is_in_use(reader, git) or any(_changes_in(reader, _SUPERFLOW_HOME))

    def has_archived_work(self, reader: Reader) -> bool:
        return any(any(_changes_in(reader, f"{home}/archive")) for home in _HOMES)

    def archives_of(self, mission_id: str, storage: Storage) -> list[str]:
        archives = [f"{home}/archive" for home in _HOMES]
        return [
            f"{folder}/{name}"
            for folder in archives
            for name in storage.names(folder)
            if archived_id(name) == mission_id
        ]

    def check_result(self, gate: Gate, checkout: Checkout, scope: Scope) -> CheckedResult:
        from gatedeck.domain.sources.openspec.recorded_review import RecordedReview

        assert gate.external is not None
        review = RecordedReview._make(gate.notes.result_details)
        changes = checkout.tree.changes_since(Snapshot(review.head, {}))
        changed = None if changes is None else [path for path in changes if path in scope]
        is_current = changed == [] and review.is_for_this_plan
        return CheckedResult(gate.external.tool, gate.external.passed, is_current, gate.external.detail, changed)

    def start_of(self, mission: Mission) -> str:
        return mission.notes.folder

    def add_sub_mission(self, storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
        from gatedeck.domain.sources.mission_spec.edit import add_sub_mission

        if not mission.file.lower().endswith(f"/{SETTINGS_FILE}"):
            raise RefusedError(f"{mission.id} has no YAML file to add to; a change folder can have a {SETTINGS_FILE}")
        return add_sub_mission(storage, mission, new)

    def merges_with(self, path: str, mission: Mission) -> bool:
        is_own = mission.notes.format == self.name and path.startswith(f"{mission.notes.folder}/")
        return is_own or path.startswith("openspec/specs/")
