"""What a gate is judged against: its mission's state, and the mission's share of the change."""

from collections.abc import Callable, Sequence
from functools import cache

from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate, Mission
from gatedeck.domain.work.change_set import ChangeSet, OtherWork, other_work
from gatedeck.domain.work.inputs import Inputs
from gatedeck.domain.work.mission_state import MissionState, binding


class MissionContext(MissionState):
    def __init__(self, mission: Mission, inputs: Inputs, work_of_missions: Callable[[], Sequence[OtherWork]]) -> None:
        super().__init__(mission, inputs)
        self.changes = ChangeSet(self, work_of_missions)

    def decided_changes(self, gate: Gate) -> Changes | None:
        """A human decides on the work. So once it has started, a decision is about only what the work changed."""
        changes = None if gate.paths or not self.start_of(gate.owner) else self.changes.files(gate.owner)
        if changes is None:
            return None
        return {path: pair for path, pair in changes.items() if path in self.scope(gate)}

    def decision_bindings(self, gate: Gate) -> list[str]:
        changes = self.decided_changes(gate)
        if changes is None or (start := self.start_of(gate.owner)) is None:
            return [self.content_binding(gate)]
        changed = {path: after for path, (_, after) in changes.items()}
        return [binding(gate.digest, start.id, changed), self.content_binding(gate)]


def contexts_for(inputs: Inputs) -> Callable[[Mission], MissionContext]:
    """Gives a maker of contexts that share what is known of each other's work."""

    @cache
    def work_of_missions() -> list[OtherWork]:
        found = (other_work(MissionState(mission, inputs)) for mission in inputs.definitions.work)
        return list(filter(None, found))

    return lambda mission: MissionContext(mission, inputs, work_of_missions)
