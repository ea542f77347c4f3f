"""Tells whether the work's edits are still those that somebody decided on, though the files around them have moved."""

from collections.abc import Sequence

from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import Record
from gatedeck.domain.work.mission_state import MissionState


def records_of_this_work(gate: Gate, context: MissionState, *kinds: str) -> list[Record]:
    """Every task shares the project's gates. This leaves out the records of tasks that have landed or were dropped."""
    records = context.ledger.records(gate.id, *kinds)
    if not context.mission.notes.is_permanent:
        return records
    uncommitted = {entry.id for entry in context.ledger.entries(gate.id, *kinds) if entry.folder == JOURNAL}
    return [
        record
        for record in records
        if record.branch == context.tree.branch
        or not (record.id in uncommitted or context.inputs.is_in_base(record.id))
    ]


def edited_since(record: Record, changes: Changes, context: MissionState) -> list[str]:
    """Lists the files whose edit is not the one that the record covers."""
    from gatedeck.domain.git.diff import edit_digests

    then, checkout = record.changes, context.checkout
    same = {path for path, pair in changes.items() if pair == then.get(path)}
    # Only a new version of the file on the target can have moved an edit.
    moved = {path: pair for path, pair in changes.items() if path in then and pair[0] != then[path][0]}
    digests = edit_digests(checkout, moved)
    alike = [path for path in moved if path in record.patches and digests.get(path) == record.patches[path]]
    # The same lines could have been put in another place that looks the same. They were not, if the work's file has
    # gained just what the target's has. After a rebase, a fresh clone lacks the earlier file, and cannot tell.
    on_target = edit_digests(checkout, {path: (then[path][0], moved[path][0]) for path in alike})
    in_work = edit_digests(checkout, {path: (then[path][1], moved[path][1]) for path in alike})
    same |= {path for path in alike if path not in in_work or in_work[path] == on_target.get(path)}
    return sorted((changes.keys() | then.keys()) - same)


def with_same_edits(
    bindings: Sequence[str], gate: Gate, kind: str, changes: Changes, context: MissionState
) -> list[str]:
    """Adds the binding of the gate's last verdict, if only a merge or a rebase has changed the files since."""
    last = context.ledger.last(gate.id, kind)
    if not last or last[0].binding in bindings:
        return list(bindings)
    record = context.ledger.open(last[0])
    if context.mission.notes.is_permanent:
        record = next(reversed(records_of_this_work(gate, context, kind)), record)
    is_same_gate = record.result.get("definition") == gate.digest[:16]
    has_same_files = bool(record.patches) and record.changes.keys() == changes.keys()
    if is_same_gate and has_same_files and not edited_since(record, changes, context):
        return [*bindings, record.binding]
    return list(bindings)
