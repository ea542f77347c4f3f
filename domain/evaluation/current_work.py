"""Finds the work that a command means when it names none."""

from collections.abc import Sequence

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.board import ACTIVE, CLOSED, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.text import join_first


def _candidates(evaluation: Evaluation) -> Sequence[MissionStatus | SubStatus]:
    """Lists the work that could be meant.

    The first of these that has any is used: the work claimed in this checkout, the work isolated on this branch, the
    active missions, and the open missions.
    """
    missions = [] if evaluation.is_on_a_task_branch else evaluation.board.missions
    everything = [status for mission in missions for status in mission.with_subs]
    claimed = [status for status in everything if status.claim and status.claim.checkout == evaluation.checkout.id]
    if claimed:
        return claimed
    isolated = [status for status in everything if evaluation.context(status.owner).isolation(status.id)]
    if isolated:
        return isolated
    active = [status for status in missions if status.state == ACTIVE]
    return active or [status for status in missions if status.state != CLOSED]


def work_in_hand_if_any(evaluation: Evaluation) -> Owner | None:
    """Gives the current work, or None if that is unclear. Several parts of one mission count as that mission."""
    found = _candidates(evaluation)
    missions = {evaluation.context(status.owner).mission.id for status in found}
    if len(found) == 1:
        return found[0].owner
    if len(missions) == 1:
        return evaluation.owner(missions.pop())
    return None


def work_in_hand(evaluation: Evaluation, name: str | None) -> Owner:
    if name is not None:
        return evaluation.owner(name)
    found = _candidates(evaluation)
    if len(found) > 1:
        raise GatedeckError(f"name one of {join_first([status.id for status in found], 6)}")
    if found:
        return found[0].owner
    return evaluation.owner(None)
