"""Finds the work that a command means when it names none."""

from collections.abc import Sequence

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.board import ACTIVE, CLOSED, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.text import join_first


def _candidates(evaluation: Evaluation) -> Sequence[MissionStatus | SubStatus]:
    """What is held in this checkout, or has this branch for its own; else the active missions; else the open ones."""
    missions = evaluation.board.missions
    everything = [status for mission in missions for status in mission.with_subs]
    held = [status for status in everything if status.claim and status.claim.checkout == evaluation.checkout.id]
    held = held or [status for status in everything if evaluation.context(status.owner).isolation(status.id)]
    return held or [one for one in missions if one.state == ACTIVE] or [one for one in missions if one.state != CLOSED]


def work_in_hand_if_any(evaluation: Evaluation) -> Owner | None:
    """Where several parts of one mission are held, that mission."""
    found = _candidates(evaluation)
    missions = {evaluation.context(status.owner).mission.id for status in found}
    return found[0].owner if len(found) == 1 else evaluation.owner(*missions) if len(missions) == 1 else None


def work_in_hand(evaluation: Evaluation, name: str | None) -> Owner:
    found = _candidates(evaluation) if name is None else ()
    if len(found) > 1:
        raise GatedeckError(f"name one of {join_first([status.id for status in found], 6)}")
    return found[0].owner if found else evaluation.owner(name)
