"""Works out the order of each mission's work."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.reports.plan import MissionPlan, plan_of
from gatedeck.domain.reports.validate import fence_conflicts
from gatedeck.domain.workspace import Workspace


class Plans(NamedTuple):
    """`errors` also has the fences that allow only forbidden paths."""

    missions: Sequence[MissionPlan]
    errors: Sequence[Problem]

    def as_json(self) -> dict[str, Any]:
        return {
            "missions": [plan.as_json() for plan in self.missions],
            "problems": [problem._asdict() for problem in self.errors],
        }


def plans(workspace: Workspace, mission: str | None = None, *, only_one: bool = False) -> Plans:
    """Plans the named mission, or else every open one. With `only_one`, several open missions are an error."""
    evaluation = workspace.evaluate()
    if mission or only_one:
        missions = [evaluation.mission_status(evaluation.owner(mission))]
    else:
        missions = [status for status in evaluation.board.missions if status.state != CLOSED]
    conflicts = [problem for status in missions for problem in fence_conflicts(evaluation.context(status.mission))]
    return Plans([plan_of(evaluation, status) for status in missions], evaluation.board.errors + conflicts)
