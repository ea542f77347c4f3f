"""Tells whether the work's edits are still those that somebody decided on, though the files around them have moved."""

from collections.abc import Sequence

from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import Record
from gatedeck.domain.work.mission_state import MissionState


def edited_since(record: Record, changes: Changes, context: MissionState) -> list[str]:
    """Lists the files whose edit is not the one that the record covers."""
    from gatedeck.domain.git.diff import edit_digests

    then = record.changes
    moved = {path: pair for path, pair in changes.items() if path in record.patches and pair != then.get(path)}
    digests = edit_digests(context.checkout, moved)
    same = {path for path, pair in changes.items() if pair == then.get(path)}
    same |= {path for path in moved if digests.get(path) == record.patches[path]}
    return sorted((changes.keys() | then.keys()) - same)


def with_same_edits(
    bindings: Sequence[str], gate: Gate, kind: str, changes: Changes, context: MissionState
) -> list[str]:
    """Adds the binding of the gate's last verdict, if only a merge or a rebase has changed the files since."""
    last = context.ledger.last(gate.id, kind)
    if not last or last[0].binding in bindings:
        return list(bindings)
    record = context.ledger.open(last[0])
    is_same_gate = record.result.get("definition") == gate.digest[:16]
    has_same_files = bool(record.patches) and record.changes.keys() == changes.keys()
    if is_same_gate and has_same_files and not edited_since(record, changes, context):
        return [*bindings, record.binding]
    return list(bindings)
