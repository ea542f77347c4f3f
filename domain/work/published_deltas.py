"""Works out from the ledger which of a change's delta specs are published."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.deltas import ABSENT, BROKEN, DOUBT, EXISTS, DeltaState, Fault
from gatedeck.domain.model.records import SYNC, Record
from gatedeck.domain.work.context import MissionContext

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import PublishedDelta


def _syncs(gate: Gate, context: MissionContext, delta: DeltaState) -> "Iterator[PublishedDelta]":
    records: list[Record] = context.ledger.records(gate.id, SYNC)
    return (
        record.data_of(SYNC)["deltas"][delta.file] for record in records if delta.file in record.data_of(SYNC)["deltas"]
    )


def _baseline_ever_had(context: MissionContext, delta: DeltaState, name: str) -> bool:
    def search() -> bool:
        escaped = re.sub(r"[.^$*+?()[\]{}|\\]", r"\\\g<0>", name)
        heading = f"^ *###([^:]*:|.*：)? *{escaped}[[:space:]#]*$"
        options = ("-1", "--format=%H", "--no-textconv", f"-G{heading}")
        return bool(context.checkout.git.query("log", *options, "--", delta.baseline))

    return context.tree.remembered(f"had {delta.baseline} {name}", search)


def outstanding(gate: Gate, context: MissionContext, delta: DeltaState) -> tuple[bool, list[Fault]]:
    """Whether the delta is published, and the faults that its history does not explain."""
    syncs = list(_syncs(gate, context, delta))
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
        and not (fault.kind == ABSENT and _baseline_ever_had(context, delta, fault.name))
    ]
    return delta.is_published and not faults, faults
