"""What publishing a change's delta specs would write."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.gates.specs import outstanding
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.deltas import DROPS, DeltaState, Fault, delta_states
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.openspec.compile import try_delta
from gatedeck.domain.text import hunks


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

        return "\n".join(
            line
            for delta, before, after in self.publications
            for line in (f"diff {delta.baseline}", *hunks(lines(before), lines(after)))
        )

    def refusal(self, drop_scenarios: bool = False) -> str:
        faults = [fault for fault in self.faults if not (drop_scenarios and fault.kind == DROPS)]
        return "\n".join(f"{fault.file}:{fault.line or 1}: {fault.text}" for fault in faults)


def plan_sync(evaluation: Evaluation, name: str | None) -> SyncPlan:
    context = valid_context(evaluation, evaluation.owner(name))
    gate = next((gate for gate in context.mission.gates if gate.kind == "specs"), None)
    if gate is None or gate.id not in context.statuses:
        raise RefusedError(f"{context.mission.id} {'is closed' if gate else 'has no delta specs'}")
    reader, publications, faults = Reader(context.checkout.storage), [], []
    for compiled in delta_states(gate):
        delta, after = try_delta(reader, compiled.file, context.mission.notes["folder"])
        is_published, found = outstanding(gate, context, delta)
        faults += found
        if not is_published and after and not delta.is_published:
            publications.append(Publication(delta, reader.content(delta.baseline), after))
    return SyncPlan(gate, publications, faults)
