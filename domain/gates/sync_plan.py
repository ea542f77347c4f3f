"""Works out what publishing a change's delta specs would write."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.deltas import DROPS, DeltaState, Fault, delta_states
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.openspec.compile import try_delta
from gatedeck.domain.text import hunks
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.published_deltas import outstanding


class Publication(NamedTuple):
    delta: DeltaState
    before: bytes | None
    after: bytes


class SyncPlan(NamedTuple):
    gate: Gate
    publications: Sequence[Publication]
    faults: Sequence[Fault]

    @property
    def diff(self) -> str:
        def lines(content: bytes | None) -> list[str]:
            return (content or b"").decode("utf-8-sig", "replace").splitlines()

        output = []
        for delta, before, after in self.publications:
            output.append(f"diff {delta.baseline}")
            output += hunks(lines(before), lines(after))
        return "\n".join(output)

    def refusal(self, drop_scenarios: bool = False) -> str:
        faults = [fault for fault in self.faults if not (drop_scenarios and fault.kind == DROPS)]
        return "\n".join(f"{fault.file}:{fault.line or 1}: {fault.text}" for fault in faults)


def sync_plan_of(gate: Gate, context: MissionContext) -> SyncPlan:
    reader = Reader(context.checkout.storage, sparse=context.tree.sparse)
    publications = []
    faults = []
    for compiled in delta_states(gate):
        delta, after = try_delta(reader, compiled.file, context.mission.notes.folder)
        is_published, found = outstanding(gate, context, delta)
        faults += found
        if not is_published and after and not delta.is_published:
            publications.append(Publication(delta, reader.content(delta.baseline), after))
    return SyncPlan(gate, publications, faults)
