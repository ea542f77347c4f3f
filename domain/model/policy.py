"""The one rule for which paths a piece of work may change. Gates, hooks and reports all ask it."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from gatedeck.domain.model.definitions import Globs, Mission, Owner, SubMission
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.patterns import forbids, matches, matches_all_inside, may_match_inside


class PathClass(Enum):
    FORBIDDEN = "forbidden"
    METADATA = "metadata"
    SHARED = "shared"
    OWN = "own"
    OUTSIDE = "outside"


class PathPolicy(NamedTuple):
    """The policy for work on a mission as a whole, or on one of its sub-missions."""

    metadata: Metadata
    ignores_case: Callable[[], bool]
    project: Mission
    mission: Mission
    sub: SubMission | None = None
    # What a human has let this work change, whatever the rest says.
    granted: Globs = ()

    @property
    def owners(self) -> list[Owner]:
        return [self.mission, self.sub] if self.sub else [self.mission]

    @property
    def forbidden_lists(self) -> list[Globs]:
        """Each owner's forbidden paths, kept apart so that a sub-mission's `!pattern` cannot lift its mission's."""
        return [owner.forbidden_paths for owner in self.owners if owner.forbidden_paths]

    def forbidden_by(self, path: str, *, is_folder: bool = False) -> Owner | None:
        if matches(self.granted, path):
            return None
        for owner in self.owners:
            if is_folder and may_match_inside(owner.forbidden_paths, path):
                return owner
            if forbids(owner.forbidden_paths, path, self.metadata, self.ignores_case):
                return owner
        return None

    def classify(self, path: str, *, is_folder: bool = False) -> PathClass:
        """With `is_folder`, any file inside the path may have changed, so it gets the worst class that one could."""
        contains = matches_all_inside if is_folder else matches
        if self.forbidden_by(path, is_folder=is_folder):
            return PathClass.FORBIDDEN
        if path in self.metadata:
            return PathClass.METADATA
        if contains(self.mission.shared_paths, path) or contains(self.project.shared_paths, path):
            return PathClass.SHARED
        if matches(self.granted, path) or all(
            owner.fence is None or contains(owner.fence, path) for owner in self.owners
        ):
            return PathClass.OWN
        return PathClass.OUTSIDE

    def allows(self, path: str) -> bool:
        return self.classify(path) not in (PathClass.FORBIDDEN, PathClass.OUTSIDE)
