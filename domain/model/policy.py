"""The one rule for which paths a piece of work may change. Gates, hooks and reports all ask it."""

from enum import Enum
from typing import NamedTuple

from gatedeck.domain.model.definitions import Globs, Mission, Owner, SubMission
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.scope import matches, matches_explicitly


class PathClass(Enum):
    FORBIDDEN = "forbidden"
    METADATA = "metadata"
    SHARED = "shared"
    OWN = "own"
    OUTSIDE = "outside"


class PathPolicy(NamedTuple):
    """The policy for work on a mission as a whole, or on one of its sub-missions."""

    metadata: Metadata
    project: Mission
    mission: Mission
    sub: SubMission | None = None

    @property
    def owners(self) -> list[Owner]:
        return [self.mission, self.sub] if self.sub else [self.mission]

    @property
    def forbidden_lists(self) -> list[Globs]:
        """Each owner's forbidden paths, kept apart so that a sub-mission's `!pattern` cannot lift its mission's."""
        return [owner.forbidden_paths for owner in self.owners if owner.forbidden_paths]

    def forbidden_by(self, path: str) -> Owner | None:
        for owner in self.owners:
            if matches_explicitly(owner.forbidden_paths, path, self.metadata):
                return owner
        return None

    def classify(self, path: str) -> PathClass:
        if self.forbidden_by(path):
            return PathClass.FORBIDDEN
        if path in self.metadata:
            return PathClass.METADATA
        if matches(self.mission.shared_paths, path) or matches(self.project.shared_paths, path):
            return PathClass.SHARED
        if all(owner.fence is None or matches(owner.fence, path) for owner in self.owners):
            return PathClass.OWN
        return PathClass.OUTSIDE

    def allows(self, path: str) -> bool:
        return self.classify(path) not in (PathClass.FORBIDDEN, PathClass.OUTSIDE)
