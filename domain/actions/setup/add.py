"""Adds a sub-mission to a definition. Nothing is written unless the result compiles."""

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import valid_context
from gatedeck.domain.model.definitions import NewSubMission, SubMission
from gatedeck.domain.reports.overlaps import wholly_forbidden
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.loader import compile_edited
from gatedeck.domain.sources.registry import format_named
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.workspace import Workspace


def add(workspace: Workspace, new: NewSubMission, mission: str | None = None) -> SubMission:
    storage = workspace.storage
    with lock_folder(workspace.root):
        evaluation = workspace.evaluate()
        parent = valid_context(evaluation, evaluation.owner(mission)).mission
        if parent.notes.is_permanent:
            raise RefusedError("no mission is open to add to; `gatedeck init GOAL` drafts one")
        if not parent.notes.format:
            raise RefusedError(f"{parent.id} has no YAML file to add to")
        siblings = {sub.id for sub in parent.sub_missions}
        by_short_name = {sub_id.removeprefix(parent.id)[1:]: sub_id for sub_id in siblings}
        new = new._replace(
            depends_on=[by_short_name.get(name) or evaluation.find(name, SubMission).id for name in new.depends_on]
        )
        sub_id, files = format_named(parent.notes.format).add_sub_mission(storage, parent, new)
        result = compile_edited(Reader(storage, files), parent)
        added = next(sub for sub in result.sub_missions if sub.id == sub_id)
        for glob in added.fence or ():
            if wholly_forbidden(glob, parent.forbidden_paths):
                raise GatedeckError(f"nothing was added: {parent.id} forbids all of '{glob.text}'")
        storage.write_all(files)
    return added
