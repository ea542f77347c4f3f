"""What `verify` takes from the branch that work goes into, since the work's own branch cannot be trusted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.model.records import Record
from gatedeck.domain.model.reviewers import Reviewers


class BaseBranch(NamedTuple):
    """The branch that the work is verified against.

    `name` is as the user gave it, `tip` is that branch's commit, and `commit` is where the work branched off.
    """

    name: str
    tip: str
    commit: str
    # These count even if the work has deleted them, or has not merged them yet.
    refusals: Sequence[Record]
    reviewers_by_mission: Mapping[str, Reviewers]
    joint: Reviewers
