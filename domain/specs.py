"""What stands between a change's delta specs and their baselines, given what has been published before."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .model import Gate
from .records import SYNC, Record
from .scene import Scene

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
    return [DeltaState._make((*row[:-1], list(map(Fault._make, row[-1])))) for row in gate.notes["deltas"]]


def _syncs(gate: Gate, scene: Scene, delta: DeltaState) -> Iterator[dict[str, Any]]:
    records: list[Record] = scene.ledger.records(gate.id, SYNC)
    return (record.data["deltas"][delta.file] for record in records if delta.file in record.data["deltas"])


def _baseline_ever_had(scene: Scene, delta: DeltaState, name: str) -> bool:
    def search() -> bool:
        escaped = re.sub(r"[.^$*+?()[\]{}|\\]", r"\\\g<0>", name)
        heading = f"^ *###([^:]*:|.*：)? *{escaped}[[:space:]#]*$"
        return bool(scene.facts.git.ask("log", "-1", "--format=%H", f"-G{heading}", "--", delta.baseline))

    return scene.tree.remembered(f"had {delta.baseline} {name}", search)


def outstanding(gate: Gate, scene: Scene, delta: DeltaState) -> tuple[bool, list[Fault]]:
    """Whether the delta is published, and the faults that its history does not explain."""
    syncs = list(_syncs(gate, scene, delta))
    # A later change may rework what this one published. Taking the publication back is another matter.
    is_taken_back = any(sync["replaced"].items() & delta.replaces.items() for sync in syncs)
    was_synced = any(sync["digest"] == delta.digest for sync in syncs)
    if was_synced and not is_taken_back and all(fault.kind != BROKEN for fault in delta.faults):
        return True, []
    ours = {name for sync in syncs for name, was in sync["replaced"].items() if not was}
    faults = [
        fault
        for fault in delta.faults
        if fault.kind != DOUBT
        and not (fault.kind == EXISTS and fault.name in ours)
        and not (fault.kind == ABSENT and _baseline_ever_had(scene, delta, fault.name))
    ]
    return delta.is_published and not faults, faults
