"""A gate that passes once a change's delta specs are published in their baselines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import AGENT, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate, Problem
from gatedeck.domain.model.deltas import DOUBT, delta_states
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.text import pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding
from gatedeck.domain.work.published_deltas import outstanding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


class SpecsKind(GateKind):
    name = "specs"
    traits = Traits(actions=("sync",), judges_whole_work=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        deltas = delta_states(gate)
        results = [outstanding(gate, context, delta) for delta in deltas]
        bound = (binding(gate.digest, [(delta.digest, delta.baseline_digest) for delta in deltas]),)
        waiting = [delta.file for delta, (is_published, _) in zip(deltas, results, strict=True) if not is_published]
        if faults := [fault for _, found in results for fault in found]:
            reason = f"cannot be synced: {faults[0].text}"
            if len(faults) > 1:
                reason += f" (and {pluralize(len(faults) - 1, 'more fault')})"
            return GateStatus(gate, FAILED, reason, AGENT, NextStep("why", gate.id), waiting, bound)
        if waiting:
            reason = f"{pluralize(len(waiting), 'delta')} not published"
            return GateStatus(gate, PENDING, reason, AGENT, NextStep("sync", gate.owner), waiting, bound)
        return GateStatus(gate, PASSED, f"{pluralize(len(deltas), 'delta')} published")

    def extra_json(self, gate: Gate) -> Mapping[str, object]:
        return {"deltas": {delta.file: delta.counts for delta in delta_states(gate)}}

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates.sync_plan import sync_plan_of
        from gatedeck.domain.model.views import DIFF, Section

        plan = sync_plan_of(gate, context)
        yield Section("Cannot be synced", plan.refusal())
        yield Section("A sync would change", plan.diff, DIFF)

    def problems(self, status: GateStatus, context: MissionContext) -> Iterator[Problem]:
        yield from super().problems(status, context)
        for delta in delta_states(status.gate):
            for fault in outstanding(status.gate, context, delta)[1]:
                yield Problem("error", fault.file, fault.line, fault.text)
            for fault in delta.faults:
                if fault.kind == DOUBT:
                    yield Problem("warning", fault.file, fault.line, fault.text)


KIND = SpecsKind()
