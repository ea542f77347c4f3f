"""What the ledger knows and the definitions no longer do. Nobody abandons unmet work unseen."""

from collections.abc import Iterator

from .ledger import Ledger
from .model import Definitions, Gate, Mission
from .records import APPROVAL, COMPLETION, GOALPOSTS, REOPENING, standing, stem
from .scene import World
from .selection import Scope, folder_glob
from .storage import LEDGER


def _is_unreadable(definitions: Definitions) -> bool:
    return any(problem.severity == "error" for problem in definitions.problems)


def _was_completed(mission_id: str, ledger: Ledger) -> bool:
    heads = standing(list(ledger.readable(ledger.entries(mission_id, COMPLETION, REOPENING))))
    return bool(heads) and all(record.kind == COMPLETION for record in heads)


def vanished_missions(definitions: Definitions, ledger: Ledger) -> Iterator[Mission]:
    """Those that were begun, and then deleted or renamed."""
    known = {stem(f"{mission.id}/plan") for mission in definitions.missions}
    for kind in () if _is_unreadable(definitions) else (GOALPOSTS, APPROVAL):
        for record in ledger.readable(
            e for e in ledger.everything(kind) if e.folder == LEDGER and e.name.partition(".")[0] not in known
        ):
            known.add(stem(record.subject))
            mission_id = record.subject.removesuffix("/plan")
            if "terms" in record.data and not _was_completed(mission_id, ledger):
                file = record.data["file"]
                gates = (Gate(record.subject, mission_id, "plan", "Abandoning it is approved", {}, "", file, None),)
                yield Mission(mission_id, "(its definition is gone)", "", file, needs_approval=True, gates=gates)


def vanished_folder_gates(definitions: Definitions, world: World) -> Iterator[Gate]:
    """Those whose records this branch has, and whose folder still holds files."""
    if _is_unreadable(definitions) or world.ledger.is_empty:
        return
    known = {gate.id for gate in definitions.folder_gates}.union(*(m.subjects() for m in definitions.missions))
    for entries in world.ledger.entries_of_others({stem(subject) for subject in known}):
        shared = [entry for entry in entries if entry.folder == LEDGER and entry.kind != APPROVAL]
        for record in world.ledger.readable(shared[-1:]):
            manifest = record.data.get("manifest")
            if manifest and world.facts.tree.fingerprint(Scope((folder_glob(manifest.rpartition("/")[0]),))).files:
                owner = record.subject.rpartition("/")[0]
                yield Gate(record.subject, owner, "removal", "Its removal is approved", {}, "", manifest, None)
