"""The base of every format. A format finds its definitions, compiles them, and owns the paths that it keeps."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.definitions import CheckedResult, Definitions, Gate, Mission, NewSubMission
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage


class Source(NamedTuple):
    """Something that compiles by itself, such as one mission's file. `start` is given to `compile`, and is JSON."""

    name: str
    start: Any


class Format:
    """Every look calls a format, so it must import its parsers only inside `compile` and `add_sub_mission`."""

    name = ""
    # The paths that make a folder a workspace's root, and those that make a submodule a workspace of its own.
    root_markers: tuple[str, ...] = ()
    submodule_markers: tuple[str, ...] = ()
    # The folders inside which no workspace begins, whatever they hold.
    private_folders: tuple[str, ...] = ()
    # The terms of its plans that may be reworded freely until a human has approved one.
    prose_terms: tuple[str, ...] = ()
    # The endings of files that it reads, and that are the project's own all the same.
    other_inputs: tuple[str, ...] = ()

    def is_root(self, folder: str) -> bool:
        return any(os.path.lexists(f"{folder}/{marker}") for marker in self.root_markers)

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        """Finds its sources. Without a `checkout`, it may leave out those that define no mission."""
        raise NotImplementedError

    def compile(self, reader: Reader, start: Any) -> Definitions:
        """Compiles one source. The result is cached until something that was read through `reader` changes."""
        raise NotImplementedError

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        """Lists its metadata. A name that projects use for other things is owned only while the format is in use."""
        raise NotImplementedError

    def is_in_use(self, reader: Reader, git: Git) -> bool:
        """Whether it could define a gate here. This must write nothing, not even a cache."""
        return any(map(reader.has, self.root_markers))

    # Work that the other tool recorded

    def has_archived_work(self, reader: Reader) -> bool:
        return False

    def archives_of(self, mission_id: str, storage: Storage) -> list[str]:
        """Gives the paths at which the tool has put this mission away as finished."""
        return []

    def check_result(self, gate: Gate, checkout: Checkout, scope: Scope) -> CheckedResult:
        """Checks against the current files a result that it put in the gate's `result_details`."""
        raise NotImplementedError

    # Changing its files

    def start_of(self, mission: Mission) -> Any:
        """Gives what `compile` starts from, for one of its missions."""
        return mission.file

    def add_sub_mission(self, storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
        """Gives the new sub-mission's id, and the content of each file to write. It writes nothing itself."""
        raise RefusedError(f"{mission.id} has no YAML file to add to")

    def merges_with(self, path: str, mission: Mission) -> bool:
        """Whether `finish` commits this uncommitted metadata when it merges the mission, which may be of any format."""
        return False
