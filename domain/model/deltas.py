"""A change's delta specs as they are compiled, and their faults."""

from typing import NamedTuple

from gatedeck.domain.model.definitions import Gate

BROKEN = "broken"
# Only a warning.
DOUBT = "doubt"
# The name is not in the baseline: a typo, or else it is already removed or renamed.
ABSENT = "absent"
# An ADDED name is in the baseline with other text: a clash, unless this change put it there.
EXISTS = "exists"
DROPS = "drops"


class Fault(NamedTuple):
    file: str
    line: int | None
    message: str
    kind: str
    name: str
    remedy: str = ""

    @property
    def text(self) -> str:
        if self.remedy:
            return f"{self.message}; {self.remedy}"
        return self.message


class DeltaState(NamedTuple):
    """One delta file, as compiled. `digest` is of its meaning, `baseline_digest` of its baseline's."""

    file: str
    baseline: str
    digest: str
    baseline_digest: str
    is_published: bool
    counts: dict[str, int]
    # For each requirement that a sync would change, a digest of its wording now; empty if it is new.
    replaces: dict[str, str]
    faults: list[Fault]


def delta_states(gate: Gate) -> list[DeltaState]:
    states = []
    for *fields, faults in gate.notes.deltas:
        states.append(DeltaState._make([*fields, [Fault._make(fault) for fault in faults]]))
    return states
