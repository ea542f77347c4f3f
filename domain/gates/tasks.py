"""Every box of the mission's task list is ticked."""

from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.text import one_line, pluralize, shell_word
from gatedeck.domain.work.context import MissionContext, binding


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    why, tasks = f"gatedeck why {shell_word(gate.id)}", context.mission.tasks
    if fault := gate.notes.get("fault"):
        return GateStatus(gate, ERROR, fault, next=why)
    still_open = [task.text for task in tasks if not task.done]
    if tasks and not still_open:
        return GateStatus(gate, PASSED, f"{len(tasks)} of {pluralize(len(tasks), 'task')} done")
    bound = (binding(gate.digest, still_open),)
    if not tasks:
        return GateStatus(gate, FAILED, f"{gate.file} is missing, or lists no task", AGENT, why, bindings=bound)
    reason = (
        f"{len(tasks) - len(still_open)} of {pluralize(len(tasks), 'task')} done; next: {one_line(still_open[0], 60)}"
    )
    return GateStatus(gate, PENDING, reason, AGENT, why, bindings=bound)
