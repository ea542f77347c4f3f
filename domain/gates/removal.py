"""A folder gate that has records and is no longer defined. Dropping a check is a human's decision."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import HUMAN, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import APPROVAL
from gatedeck.domain.model.traits import Approval, Traits
from gatedeck.domain.work.context import MissionContext, binding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


class RemovalKind(GateKind):
    name = "removal"
    traits = Traits(("approve",), Approval.CONSENT, guards_definitions=True)
    consent_is_for = "its removal"

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus | None:
        if context.ledger.entries(gate.id)[-1:] == context.valid_decisions(gate.id, APPROVAL)[-1:]:
            return None
        reason = f"{gate.file} no longer defines it: the check or the file was removed, renamed or hidden"
        return GateStatus(gate, PENDING, reason, HUMAN, NextStep("approve", gate.id), bindings=(binding(gate.id),))

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates import sections

        return sections.without_scope(gate, context, log_lines)


KIND = RemovalKind()
