"""Stands in where nothing else could say "not done": in a mission or sub-mission without gates."""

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
            reason = "complete" if is_mission else "declared complete; it has no gate that could check this"
            return GateStatus(gate, PASSED, reason)
        step = NextStep("complete", gate.owner, ("--verify", "COMMAND") if is_mission and not has_checks else ())
        return GateStatus(gate, PENDING, "not complete, and it has no gate of its own", AGENT, step)

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates import sections

        return sections.without_scope(gate, context, log_lines)

    def problems(self, status: GateStatus, context: MissionContext) -> Iterator[Problem]:
        # The source has already warned that the work has no gate.
        return iter(())


KIND = CompletionKind()


def lacks_gates(owner: Owner) -> bool:
    """Whether nothing but being told so can show that this work is complete."""
    return KIND.gate_of(owner) is not None
