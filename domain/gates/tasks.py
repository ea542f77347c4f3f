"""A gate that passes once every box of the mission's task list is ticked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.text import one_line, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


class TasksKind(GateKind):
    name = "tasks"
    traits = Traits(actions=("edit",), judges_whole_work=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        why = NextStep("why", gate.id)
        tasks = context.mission.tasks
        if fault := gate.notes.read_error:
            return GateStatus(gate, ERROR, fault, step=why)
        still_open = [task.text for task in tasks if not task.done]
        if tasks and not still_open:
            return GateStatus(gate, PASSED, f"{len(tasks)} of {pluralize(len(tasks), 'task')} done", self_reported=True)
        bound = (binding(gate.digest, still_open),)
        if not tasks:
            return GateStatus(gate, FAILED, f"{gate.file} is missing, or lists no task", AGENT, why, bindings=bound)
        done = len(tasks) - len(still_open)
        reason = f"{done} of {pluralize(len(tasks), 'task')} done; next: {one_line(still_open[0], 60)}"
        return GateStatus(gate, PENDING, reason, AGENT, why, bindings=bound)

    def open_items(self, status: GateStatus, context: MissionContext) -> int:
        return sum(not task.done for task in context.mission.tasks)

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.model.views import Section

        boxes = []
        for task in context.mission.tasks:
            box = "[x]" if task.done else "[ ]"
            boxes.append(f"{'  ' * task.depth}{box} {task.text}")
        yield Section(gate.file, "\n".join(boxes))


KIND = TasksKind()
