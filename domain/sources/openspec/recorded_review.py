"""What is kept of spec-superflow's review, to check it against the current files."""

from typing import NamedTuple


class RecordedReview(NamedTuple):
    """A review gate's `result_details`: the commit that a review read, and whether it was for the current plan."""

    head: str
    is_for_this_plan: bool
