"""A gate that passes once the work has changed something.

Without it, a new mission whose checks already pass would be done at once.
"""

from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import AGENT, ERROR, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.text import pluralize
from gatedeck.domain.vendors.registry import installed_paths
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding


class DraftNote(NamedTuple):
    """A digest of the files that had already changed when `init` drafted a mission, as on a branch with older work."""

    files: str


DRAFT_NOTES = JsonStore("draft", DraftNote)


def changed_by_work(gate: Gate, context: MissionContext) -> dict[str, str] | None:
    """Gives the entry of each changed file. What `install` writes does not count."""
    changes = context.changes.files(gate.owner)
    if changes is None:
        return None
    installed = installed_paths()
    return {
        path: now
        for path, (_, now) in changes.items()
        if path in context.scope(gate) and not path.startswith(installed)
    }


class ChangeKind(GateKind):
    name = "change"
    traits = Traits(judges_whole_work=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        files = changed_by_work(gate, context)
        if files is None:
            return GateStatus(
                gate, ERROR, f"cannot tell what changed: {context.inputs.base.name}", step=NextStep("why", gate.id)
            )
        if files and DraftNote(digest(files)) != DRAFT_NOTES.get(context.checkout.storage, gate.id):
            return GateStatus(gate, PASSED, f"{pluralize(len(files), 'file')} changed")
        step = NextStep("context", gate.owner)
        bindings = (binding(gate.digest, files),)
        return GateStatus(gate, PENDING, "nothing has changed yet", AGENT, step, bindings=bindings)


KIND = ChangeKind()
