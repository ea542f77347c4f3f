"""Adds a sub-mission to a definition. Nothing is written unless the result compiles."""

from collections.abc import Sequence
from itertools import count, product
from string import ascii_uppercase
from typing import Any, NamedTuple

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import valid_context
from gatedeck.domain.model.definitions import Mission, SubMission
from gatedeck.domain.reports.overlaps import wholly_forbidden
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.yaml_edit import Editor, block
from gatedeck.domain.sources.loader import FORGE_MISSIONS
from gatedeck.domain.sources.mission_spec.compile import compile_source as compile_mission_spec
from gatedeck.domain.sources.missionforge.compile import compile_source as compile_missionforge
from gatedeck.domain.sources.openspec.compile import compile_source as compile_openspec
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.workspace import Workspace


class NewSubMission(NamedTuple):
    """A MissionForge mission gives it the next free letter, unless `name` is one."""

    name: str
    title: str = ""
    goal: str = ""
    depends_on: Sequence[str] = ()
    allowed_paths: Sequence[str] = ()
    test: str = ""


def _extended(storage: Storage, file: str, path: Sequence[str], addition: dict[str, Any] | list[str]) -> bytes:
    editor = Editor(file, storage.read(file))
    editor.extend(path, addition)
    return editor.result()


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _in_mission_file(storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
    entry = {
        "title": new.title or new.name,
        "goal": new.goal,
        "depends_on": [other.removeprefix(f"{mission.id}/") for other in new.depends_on],
        "allowed_paths": list(new.allowed_paths),
        "gates": new.test and {"test": {"run": new.test}},
    }
    sub_id = f"{mission.id}/{new.name}"
    _refuse_taken(mission, sub_id)
    return sub_id, {
        mission.file: _extended(storage, mission.file, ("mission", "sub_missions"), {new.name: _filled(entry)})
    }


def _in_missionforge(storage: Storage, mission: Mission, new: NewSubMission) -> tuple[str, dict[str, bytes]]:
    letters = new.name.removeprefix(f"{mission.id}-")
    title = new.title or new.name
    if not (letters.isascii() and letters.isalpha() and letters.isupper() and len(letters) <= 2):
        taken = {sub.id.rpartition("-")[2] for sub in mission.sub_missions}
        every = ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
        letters = next(word for word in every if word not in taken)
    sub_id = f"{mission.id}-{letters}"
    _refuse_taken(mission, sub_id)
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
        f"{mission.file.rpartition('/')[0]}/sub-missions/{sub_id}.yaml": block(_filled(entry)).encode(),
        mission.file: _extended(storage, mission.file, ("sub_missions",), [sub_id]),
    }


def _refuse_taken(mission: Mission, sub_id: str) -> None:
    if any(sub.id.casefold() == sub_id.casefold() for sub in mission.sub_missions):
        raise RefusedError(f"{sub_id} exists already")


def compile_again(reader: Reader, mission: Mission) -> Mission:
    """The mission as it would be after an edit. Refuses an edit that would break it."""
    if mission.file.startswith(FORGE_MISSIONS):
        result = compile_missionforge(reader, mission.file.rpartition("/")[0])
    elif "folder" in mission.notes:
        result = compile_openspec(reader, mission.notes["folder"])
    else:
        result = compile_mission_spec(reader, mission.file)
    for problem in result.problems:
        if problem.severity == "error":
            raise GatedeckError(f"nothing was changed: {problem.message}; {problem.remedy}")
    return result.missions[0]


def add(workspace: Workspace, new: NewSubMission, mission: str | None = None) -> SubMission:
    storage = workspace.storage
    with lock_folder(workspace.root):
        evaluation = workspace.evaluate()
        parent = valid_context(evaluation, evaluation.owner(mission)).mission
        if not parent.terms or not parent.file.endswith((".yaml", ".yml")):
            raise RefusedError(f"{parent.id} has no YAML file to add to; a change folder can have a gatedeck.yaml")
        siblings = {sub.id for sub in parent.sub_missions}
        near = {sub_id.removeprefix(parent.id)[1:]: sub_id for sub_id in siblings}
        new = new._replace(
            depends_on=[near.get(name) or evaluation.find(name, SubMission).id for name in new.depends_on]
        )
        if parent.file.startswith(FORGE_MISSIONS):
            sub_id, files = _in_missionforge(storage, parent, new)
        else:
            sub_id, files = _in_mission_file(storage, parent, new)
        result = compile_again(Reader(storage, files), parent)
        added = next(sub for sub in result.sub_missions if sub.id == sub_id)
        for glob in added.fence or ():
            if wholly_forbidden(glob, parent.forbidden_paths):
                raise GatedeckError(f"nothing was added: {parent.id} forbids all of '{glob.text}'")
        storage.write_all(files)
    return added
