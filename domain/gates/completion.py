"""Stands in where nothing else could say "not done": in a mission or sub-mission without gates."""

from ..board import AGENT, ERROR, PASSED, PENDING, GateStatus
from ..model import Gate
from ..scene import Scene
from ..words import shell_word


def judge(gate: Gate, scene: Scene) -> GateStatus:
    if gate.owner == scene.mission.id:
        return GateStatus(
            gate, ERROR, "this mission has no gates, so nothing can show it done", next="gatedeck validate"
        )
    if scene.progress(gate.owner).done:
        return GateStatus(gate, PASSED, "declared complete; it has no gate that could check this")
    remedy = f"gatedeck complete {shell_word(gate.owner)}"
    return GateStatus(gate, PENDING, "not complete, and it has no gate of its own", AGENT, remedy)
