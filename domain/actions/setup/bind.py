"""Gives a criterion in prose a gate of its own, by writing the link into the mission's file."""

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.model.definitions import Criterion, Gate, Mission
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.yaml_edit import Editor
from gatedeck.domain.sources.loader import compile_edited
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.workspace import Workspace


def _criterion(evaluation: Evaluation, name: str, mission_name: str | None) -> tuple[Mission, int]:
    """Finds a criterion by its gate, its text, or its position in `done_when`. Positions count from 0, as refs do."""
    if mission_name or name.isdecimal():
        missions = [evaluation.context(evaluation.owner(mission_name)).mission]
    else:
        missions = [status.mission for status in evaluation.board.missions]
    criteria = [(mission, index, one) for mission in missions for index, one in enumerate(mission.criteria)]
    found = [(mission, index) for mission, index, one in criteria if name in (str(index), one.text)]
    if not found:
        gate = evaluation.gate(name)
        found = [(mission, index) for mission, index, one in criteria if one.gate == gate.id]
    if len(found) != 1:
        raise GatedeckError(f"'{name}' is not one criterion of `done_when`")
    return found[0]


def bind(
    workspace: Workspace,
    name: str,
    *,
    run: str = "",
    gate: str = "",
    file: str = "",
    contains: str = "",
    mission: str | None = None,
) -> Criterion:
    """Links a criterion to a new command or file gate, or to an existing `gate`.

    If none of these is given, it uses the suggested command.
    """
    with lock_folder(workspace.root):
        evaluation = workspace.evaluate()
        owner, index = _criterion(evaluation, name, mission)
        text, gate_id = owner.criteria[index]
        context = valid_context(evaluation, owner)
        prose: Gate | None = next(
            (one for one in owner.gates if one.id == gate_id and one.notes.suggested_command is not None), None
        )
        if prose is None:
            raise RefusedError(f"this criterion has its gate already, {gate_id}")
        if not (run or gate or file):
            run = prose.notes.suggested_command or ""
        given = [option for option in (run, gate, file) if option]
        if len(given) != 1 or (contains and not file):
            raise GatedeckError("say what decides it, with one of --run, --gate and --file")

        editor = Editor(owner.file, workspace.storage.read(owner.file))
        link = prose.name
        if gate:
            link = evaluation.gate(gate).id.removeprefix(f"{context.mission.id}/")
        editor.set(("mission", "done_when", index), {"text": text, "gate": link})
        if not gate:
            spec = {key: value for key, value in (("run", run), ("file", file), ("contains", contains)) if value}
            editor.extend(("mission", "gates"), {link: spec})
        content = editor.result()
        compile_edited(Reader(workspace.storage, {owner.file: content}), owner)
        workspace.storage.write(owner.file, content)
    return Criterion(text, f"{owner.id}/{link}")
