"""What `verify` takes from the base of a branch, where the branch itself cannot be trusted."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.model.definitions import Mission, Terms
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.reviewers import Reviewers

# The plan of a workspace's folder gates goes by this id, so that a change to them can be approved.
FOLDER_PLAN = "MUSTS"


class BaseBranch(NamedTuple):
    """`missions` and `terms` are of those that were open at the base; `closed` has the digests of the others."""

    commit: str
    records: Collection[str]
    missions: Mapping[str, Mission]
    terms: Mapping[str, Terms]
    closed: Mapping[str, str]
    # The ids of the base's completions that a later edit kept from closing their mission.
    unclosed: Collection[str]
    # They count even if the branch has deleted them, or has not merged them yet.
    refusals: Sequence[Record]
    reviewers_by_mission: Mapping[str, Reviewers]
    joint: Reviewers
