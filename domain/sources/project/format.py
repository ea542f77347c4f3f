"""Where the project file is, and what stands for it when there is none."""

import os
import re
from collections.abc import Collection, Iterator

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import PROJECT, Definitions, Gate, Mission, MissionNotes
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.system.cache import Cache

PROJECT_FILE = "gatedeck.yaml"


def no_project(taken_ids: Collection[str]) -> Mission:
    """Even without a file there is a plan to guard, since the base may have had one."""
    # The first release let a mission be called `project`.
    name = f".{PROJECT}" if PROJECT in taken_ids else PROJECT
    plan = Gate(f"{name}/plan", name, "plan", "The plan is approved", {}, digest("plan"), PROJECT_FILE, None)
    notes = MissionNotes(is_permanent=True)
    return Mission(name, "The project", "", PROJECT_FILE, terms={name: {"mission": name}}, notes=notes, gates=(plan,))


class ProjectFormat(Format):
    name = "project"
    root_markers = (PROJECT_FILE,)

    def is_root(self, folder: str) -> bool:
        # A change folder can have a file of the same name, with the keys of its mission.
        is_in_a_change = re.search(r"/changes/(archive/)?[^/]+$", folder) and not os.path.exists(f"{folder}/.git")
        return super().is_root(folder) and not is_in_a_change

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        if PROJECT_FILE in reader.names("."):
            yield Source(PROJECT_FILE, PROJECT_FILE)

    def compile(self, reader: Reader, start: str) -> Definitions:
        from gatedeck.domain.sources.project.compile import compile_source

        return compile_source(reader, start)

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        return OwnedPaths(files=(PROJECT_FILE,))

    def merges_with(self, path: str, mission: Mission) -> bool:
        return path == PROJECT_FILE
