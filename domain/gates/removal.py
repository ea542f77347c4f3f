"""A folder gate that has records and is no longer defined. Dropping a check is a human's decision."""

from gatedeck.domain.model.board import HUMAN, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import APPROVAL
from gatedeck.domain.text import shell_word
from gatedeck.domain.work.context import MissionContext, binding


def judge(gate: Gate, context: MissionContext) -> GateStatus | None:
    if context.ledger.entries(gate.id)[-1:] == context.valid_decisions(gate.id, APPROVAL)[-1:]:
        return None
    reason = f"{gate.file} no longer defines it: the check or the file was removed, renamed or hidden"
    return GateStatus(
        gate, PENDING, reason, HUMAN, f"gatedeck approve {shell_word(gate.id)}", bindings=(binding(gate.id),)
    )
