"""Stands in where nothing else could say "not done": in a mission or sub-mission without gates."""

from gatedeck.domain.model.board import AGENT, ERROR, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.sources.from_ledger import DIRECT
from gatedeck.domain.text import shell_word
from gatedeck.domain.work.context import MissionContext


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    is_direct = gate.owner == context.mission.id and DIRECT in context.mission.notes
    if gate.owner == context.mission.id and not is_direct:
        return GateStatus(
            gate, ERROR, "this mission has no gates, so nothing can show it done", next="gatedeck validate"
        )
    if context.work_state(gate.owner).done:
        return GateStatus(
            gate, PASSED, "complete" if is_direct else "declared complete; it has no gate that could check this"
        )
    remedy = f"gatedeck complete {shell_word(gate.owner)}" + (" --verify COMMAND" if is_direct else "")
    return GateStatus(gate, PENDING, "not complete, and it has no gate of its own", AGENT, remedy)
