"""Adds a sub-mission to a MissionForge mission."""

import re
from itertools import product
from string import ascii_uppercase

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.definitions import Mission, NewSubMission
from gatedeck.domain.sources.common.additions import extended_file, refuse_taken, without_empty
from gatedeck.domain.sources.common.yaml_edit import block
from gatedeck.domain.system.storage import Storage


def _unused_letters(mission: Mission) -> str:
    """Gives the first of A to Z, AA, AB and so on that ends no sub-mission's id."""
    taken = {sub.id.rpartition("-")[2] for sub in mission.sub_missions}
    length = 1
    while True:
        for letters in map("".join, product(ascii_uppercase, repeat=length)):
            if letters not in taken:
                return letters
        length += 1


def add_sub_mission(storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
    letters = new.name.removeprefix(f"{mission.id}-")
    title = new.title or new.name
    if not re.fullmatch(r"[A-Z]{1,2}", letters):
        letters = _unused_letters(mission)
    sub_id = f"{mission.id}-{letters}"
    refuse_taken(mission, sub_id)
    if not new.allowed_paths:
        raise GatedeckError("a MissionForge sub-mission without allowed paths may change nothing; give --allow")
    entry = {
        "id": sub_id,
        "parent": mission.id,
        "title": title,
        "goal": new.goal or title,
        "depends_on": list(new.depends_on),
        "allowed_paths": list(new.allowed_paths),
        "test_command": new.test,
    }
    return sub_id, {
        f"{mission.file.rpartition('/')[0]}/sub-missions/{sub_id}.yaml": block(without_empty(entry)).encode(),
        mission.file: extended_file(storage, mission.file, ("sub_missions",), [sub_id]),
    }
