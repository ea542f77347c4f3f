"""A placeholder gate that keeps a mission or sub-mission without gates from being done until it is completed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import AGENT, ERROR, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate, Owner, Problem
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.work.context import MissionContext

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


class CompletionKind(GateKind):
    name = "completion"
    traits = Traits(actions=("complete",), judges_whole_work=True, is_placeholder=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        is_mission = gate.owner == context.mission.id
        has_checks = any(one.command for one in context.inputs.definitions.project.gates)
        if is_mission and not (context.mission.notes.is_direct or has_checks):
            reason = "this mission has no gates, so nothing can show it done"
            return GateStatus(gate, ERROR, reason, step=NextStep("validate"))
        if context.work_state(gate.owner).done:
            if is_mission:
                return GateStatus(gate, PASSED, "complete")
            return GateStatus(gate, PASSED, "declared complete; it has no gate that could check this")
        step = NextStep("complete", gate.owner)
        if is_mission and not has_checks:
            step = step._replace(options=("--verify", "COMMAND"))
        return GateStatus(gate, PENDING, "not complete, and it has no gate of its own", AGENT, step)

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates import sections

        return sections.without_scope(gate, context, log_lines)

    def problems(self, status: GateStatus, context: MissionContext) -> Iterator[Problem]:
        # The source has already warned that the work has no gate.
        return iter(())


KIND = CompletionKind()


def lacks_gates(owner: Owner) -> bool:
    """Tells whether the work has no real gate, so that it can only be declared complete."""
    return KIND.gate_of(owner) is not None
