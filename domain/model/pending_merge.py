"""What `finish` adds to the evaluation of a branch, so that it can complete the work without changing the checkout."""

from collections.abc import Mapping
from typing import NamedTuple

from gatedeck.domain.model.board import PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import Record


class PendingRecord(NamedTuple):
    record: Record
    content: bytes
    is_local: bool


class PendingMerge:
    """The gates that run a command stand as they do on the merged result, and new records wait here for the merge."""

    def __init__(self, results: Mapping[str, GateStatus] | None) -> None:
        """Without `results`, those gates count as passed. That shows whether anything else is in the way."""
        self._results = results
        self.records: list[PendingRecord] = []

    def status_of(self, gate: Gate) -> GateStatus | None:
        """None means that the merged result has no such gate."""
        if self._results is None:
            return GateStatus(gate, PASSED, "it is to be run on the merged result")
        return self._results.get(gate.id)
