"""Finds the missions and checks that were removed from the definitions, so that none is dropped unnoticed."""

from collections.abc import Iterator
from typing import Any

from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.definitions import Gate, Mission, MissionNotes, canonical_text
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import APPROVAL, COMPLETION, PLAN_SNAPSHOT, REOPENING, RecordKind, stem, unsuperseded
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.work.inputs import Inputs
from gatedeck.domain.work.terms import FOLDER_PLAN


def _was_completed(mission_id: str, ledger: Ledger) -> bool:
    heads = unsuperseded(list(ledger.readable(ledger.entries(mission_id, COMPLETION, REOPENING))))
    return bool(heads) and all(record.kind == COMPLETION for record in heads)


def _placeholder(mission_id: str, file: str) -> Mission:
    gate = Gate(f"{mission_id}/plan", mission_id, "plan", "The change is approved", {}, "", file, None)
    return Mission(mission_id, "(its definition is gone)", "", file, needs_approval=True, gates=(gate,))


def _archives_of(mission_id: str, inputs: Inputs) -> list[str]:
    return [path for known in FORMATS for path in known.archives_of(mission_id, inputs.checkout.storage)]


def _is_archived_for_good(mission_id: str, inputs: Inputs) -> bool:
    """Tells whether the mission's archive is on the default branch.

    Until it is, moving a folder to the archive only abandons its gates.
    """
    return any(map(inputs.checkout.is_on_default_branch, _archives_of(mission_id, inputs)))


def _removed_by_the_change(inputs: Inputs) -> Iterator[Mission]:
    defined = {mission.id for mission in inputs.definitions.missions}
    for mission in inputs.base_missions.values():
        if mission.id in defined or inputs.was_closed_at_base(mission) or _is_archived_for_good(mission.id, inputs):
            continue
        if not (_archives_of(mission.id, inputs) and _was_completed(mission.id, inputs.ledger)):
            yield _placeholder(mission.id, mission.file)


def _is_settled(mission_id: str, inputs: Inputs) -> bool:
    """Tells whether the mission was abandoned with a human's approval, completed, or archived."""
    ledger = inputs.ledger
    last = ledger.readable(ledger.entries(f"{mission_id}/plan")[-1:])
    if any(record.kind == APPROVAL and "mission" not in record.terms.get(mission_id, {}) for record in last):
        return True
    return _was_completed(mission_id, ledger) or _is_archived_for_good(mission_id, inputs)


def removed_missions(inputs: Inputs) -> list[Mission]:
    """Gives a placeholder for each mission that the base has, or that was begun, and that is deleted or renamed."""
    if any(problem.severity == "error" for problem in inputs.definitions.problems):
        return []
    ledger = inputs.ledger
    removed = list(_removed_by_the_change(inputs))
    known = {stem(f"{mission.id}/plan") for mission in (*inputs.definitions.missions, *removed)}
    kinds: list[RecordKind[Any]] = [PLAN_SNAPSHOT, APPROVAL]
    for kind in kinds:
        unknown = (
            entry
            for entry in ledger.everything(kind)
            if entry.folder == LEDGER and entry.name.partition(".")[0] not in known
        )
        for record in ledger.readable(unknown):
            known.add(stem(record.subject))
            mission_id = record.subject.removesuffix("/plan")
            if record.terms and not _is_settled(mission_id, inputs):
                removed.append(_placeholder(mission_id, record.data_of(kind)["file"]))
    return removed


def folder_plan(inputs: Inputs) -> Mission | None:
    """Gives a mission whose plan is the folder gates, if the change may have weakened those of the base."""
    before, now = inputs.base_definitions.folder_gates, inputs.definitions.folder_gates
    if before is now or any(problem.severity == "error" for problem in inputs.definitions.problems):
        return None
    texts = {gate.id: canonical_text(gate) for gate in now}
    changed = next((gate for gate in before if texts.get(gate.id) != canonical_text(gate)), None)
    if changed is None:
        return None
    mission = _placeholder(FOLDER_PLAN, changed.file)
    return mission._replace(title="The folder gates", needs_approval=False, notes=MissionNotes(is_permanent=True))
