"""The limits of an autopilot, and what it reports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

# The states of a part.
WAITING = "waiting"
WORKING = "working"
NEEDS_YOU = "needs you"
LANDED = "landed"


class Limits(NamedTuple):
    """`attempts` is for each part, `minutes` for each attempt, and `cost` for the whole mission, in US dollars."""

    jobs: int = 2
    attempts: int = 3
    minutes: float = 60
    cost: float | None = None


class PartReport(NamedTuple):
    """How a sub-mission stands, or the mission itself. `setbacks` says why its work was sent back, each time."""

    id: str
    state: str = WAITING
    note: str = ""
    setbacks: Sequence[str] = ()
    cost: float = 0
    # What a reviewer should know of work that has landed, such as what rests on the agent's word.
    remarks: Sequence[str] = ()
    # For one that needs a human: whether the queue has an item for that anyway, such as a gate or a question.
    is_queued: bool = False


class Summary(NamedTuple):
    """`parts` has the sub-missions, and then the mission itself, which has landed once nothing is left to do."""

    mission: str
    branch: str
    target: str
    parts: Sequence[PartReport]
    is_merged: bool = False
    # The process of the autopilot that wrote this.
    pid: int = 0
    # The address of its pull request, if it went by one.
    pull_request: str = ""

    @property
    def is_done(self) -> bool:
        return bool(self.parts) and all(part.state == LANDED for part in self.parts)

    @property
    def cost(self) -> float:
        return sum(part.cost for part in self.parts)

    @property
    def progress(self) -> str:
        parts = self.parts[:-1] or self.parts
        return f"{sum(part.state == LANDED for part in parts)} of {len(parts)} landed"

    def as_json(self) -> dict[str, Any]:
        return {
            "mission": self.mission,
            "done": self.is_done,
            "merged": self.is_merged,
            "branch": self.branch,
            "target": self.target,
            "cost": self.cost,
            "parts": [part._asdict() for part in self.parts],
        }
