"""Adds a sub-mission to a file in the shape of `mission.yaml`."""

from gatedeck.domain.model.definitions import Mission, NewSubMission
from gatedeck.domain.sources.common.additions import extended_file, refuse_taken, without_empty
from gatedeck.domain.system.storage import Storage


def add_sub_mission(storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
    entry: dict[str, object] = {
        "title": new.title or new.name,
        "goal": new.goal,
        "depends_on": [other.removeprefix(f"{mission.id}/") for other in new.depends_on],
        "allowed_paths": list(new.allowed_paths),
    }
    if new.test:
        entry["gates"] = {"test": {"run": new.test}}
    sub_id = f"{mission.id}/{new.name}"
    refuse_taken(mission, sub_id)
    content = extended_file(storage, mission.file, ("mission", "sub_missions"), {new.name: without_empty(entry)})
    return sub_id, {mission.file: content}
