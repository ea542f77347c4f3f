"""What became of a gate that was to be run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatedeck.domain.model.definitions import PROJECT, Gate

STARTED = "started"
WAITING = "waiting"
VOID = "void"
CANCELLED = "cancelled"
NOT_RUN = "not-run"
# The kind of finding for a check whose base version the integrity gate could not run.
UNTRIED = "not tried"


class Outcome(NamedTuple):
    """The outcome of one gate.

    `result` is a gate state or one of the constants above. STARTED and WAITING only report progress.
    """

    gate: Gate
    result: str
    detail: str
    log: str = ""
    moved: Sequence[str] = ()
    ran: bool = False
    # The tests that failed, with their messages; empty if only the log can explain a failure.
    failed_tests: str = ""

    @property
    def went_wrong(self) -> bool:
        return self.result not in ("passed", "pending")

    def as_json(self) -> dict[str, Any]:
        return {"id": self.gate.id, "result": self.result, "detail": self.detail, "moved": self.moved, "log": self.log}


def step_of_project(name: str) -> Gate:
    """Progress is reported by gate. This stands for a step that is no gate, such as the set-up."""
    return Gate(f"{PROJECT}/{name}", PROJECT, "command", name, {}, "", "", None)
