"""Defines what is kept of spec-superflow's review, to check it against the current files."""

from typing import NamedTuple


class RecordedReview(NamedTuple):
    """Serves as a review gate's `result_details`: the reviewed commit, and whether the plan is still the same."""

    head: str
    is_for_this_plan: bool
