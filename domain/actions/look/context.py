"""Writes an agent's brief."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.current_work import work_in_hand_if_any
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.reports.brief import DEFAULT_BUDGET, SMALLEST_BUDGET, brief
from gatedeck.domain.workspace import Workspace


class Context(NamedTuple):
    """`id` is of the work that the brief is about, or None for the whole workspace."""

    id: str | None
    text: str
    left_out: dict[str, int]
    errors: Sequence[Problem]

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "text": self.text, "left_out": self.left_out}


def context(workspace: Workspace, name: str | None = None, *, budget: int | None = None) -> Context:
    """`budget` is in characters, and counts the newline that follows the text when it is printed."""
    if budget is None:
        budget = DEFAULT_BUDGET
    if budget < SMALLEST_BUDGET:
        raise GatedeckError(f"the smallest budget is {SMALLEST_BUDGET} characters")
    evaluation = workspace.evaluate()
    owner = evaluation.owner(name) if name else work_in_hand_if_any(evaluation)
    text, left_out = brief(evaluation, owner, budget - 1)
    return Context(owner.id if owner else None, text, left_out, evaluation.board.errors)
