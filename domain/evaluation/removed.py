"""What the ledger knows and the definitions no longer do. Nobody abandons unmet work unseen."""

from collections.abc import Iterator
from typing import Any

from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.definitions import Definitions, Gate, Mission
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import (
    APPROVAL,
    COMPLETION,
    EVIDENCE,
    PLAN_SNAPSHOT,
    REOPENING,
    RUN,
    RecordKind,
    stem,
    unsuperseded,
)
from gatedeck.domain.model.scope import folder_glob
from gatedeck.domain.sources.musts.paths import MANIFEST
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.work.context import Inputs


def _is_unreadable(definitions: Definitions) -> bool:
    return any(problem.severity == "error" for problem in definitions.problems)


def _was_completed(mission_id: str, ledger: Ledger) -> bool:
    heads = unsuperseded(list(ledger.readable(ledger.entries(mission_id, COMPLETION, REOPENING))))
    return bool(heads) and all(record.kind == COMPLETION for record in heads)


def _placeholder(mission_id: str, file: str, *, needs_approval: bool = True) -> Mission:
    gates = (Gate(f"{mission_id}/plan", mission_id, "plan", "The change is approved", {}, "", file, None),)
    title = "(its definition is gone)" if needs_approval else "The folder gates"
    return Mission(mission_id, title, "", file, needs_approval=needs_approval, gates=gates)


def _is_settled(mission_id: str, inputs: Inputs) -> bool:
    """Abandoned with a human's approval, completed, or archived by OpenSpec."""
    ledger = inputs.ledger
    last = list(ledger.readable(ledger.entries(f"{mission_id}/plan")[-1:]))
    abandoned = any(r.kind == APPROVAL and "mission" not in r.terms.get(mission_id, {}) for r in last)
    if abandoned or _was_completed(mission_id, ledger):
        return True
    return any(known.is_archived(mission_id, inputs.checkout) for known in FORMATS)


def removed_missions(definitions: Definitions, inputs: Inputs) -> Iterator[Mission]:
    """Those that were begun, or that the base of an audited branch has, and that are deleted or renamed."""
    if _is_unreadable(definitions):
        return
    ledger, base_branch = inputs.ledger, inputs.checkout.base_branch
    known = {stem(f"{mission.id}/plan") for mission in definitions.missions}
    for mission_id in base_branch.terms if base_branch else ():
        if base_branch and stem(f"{mission_id}/plan") not in known:
            known.add(stem(f"{mission_id}/plan"))
            at_base = base_branch.missions.get(mission_id)
            yield _placeholder(mission_id, at_base.file if at_base else MANIFEST, needs_approval=bool(at_base))
    kinds: list[RecordKind[Any]] = [PLAN_SNAPSHOT, APPROVAL]
    for kind in kinds:
        unknown = (e for e in ledger.everything(kind) if e.folder == LEDGER and e.name.partition(".")[0] not in known)
        for record in ledger.readable(unknown):
            known.add(stem(record.subject))
            mission_id = record.subject.removesuffix("/plan")
            if record.terms and not _is_settled(mission_id, inputs):
                yield _placeholder(mission_id, record.data_of(kind)["file"])


def removed_folder_gates(definitions: Definitions, inputs: Inputs) -> Iterator[Gate]:
    """Those whose records this branch has, and whose folder still holds files."""
    if _is_unreadable(definitions) or not inputs.ledger.stems or inputs.checkout.base_branch:
        return
    known = {gate.id for gate in definitions.folder_gates}.union(*(m.subjects() for m in definitions.missions))
    for subject_stem in sorted(set(inputs.ledger.stems) - set(map(stem, known))):
        shared = [entry for entry in inputs.ledger.newest_of(subject_stem, RUN, EVIDENCE) if entry.folder == LEDGER]
        for record in inputs.ledger.readable(shared[-1:]):
            manifest = record.result.get("manifest")
            if (
                manifest
                and inputs.checkout.tree.fingerprint(
                    inputs.checkout.scope((folder_glob(manifest.rpartition("/")[0]),))
                ).files
            ):
                owner = record.subject.rpartition("/")[0]
                yield Gate(record.subject, owner, "removal", "Its removal is approved", {}, "", manifest, None)
