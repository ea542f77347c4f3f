"""What a piece of work has changed: from its starting point, and less what others brought."""

from typing import NamedTuple

from gatedeck.domain.git.checkout import Facts
from gatedeck.domain.git.default_branch import Destination
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.records import START, Record, Snapshot
from gatedeck.domain.system.storage import LEDGER


class Work(NamedTuple):
    """`changes` is None where they cannot be known; `since` then says why."""

    since: str
    changes: Changes | None
    origin: Record | None = None

    @property
    def started(self) -> bool:
        return self.origin is not None and self.origin.kind == START


def changes_after(facts: Facts, then: Snapshot, branch: str, into: Destination | None = None) -> Changes | None:
    changes = facts.tree.changes_since(then)
    if not changes:
        return changes
    arrived = facts.arrivals(then.head, branch, into)
    # Dirt from before the start that is gone again, as it is in any clone, is not the work's doing.
    return {
        path: pair
        for path, pair in changes.items()
        if path not in arrived and not (path in then.dirty and then.dirty[path][0] == pair[1])
    }


def since_record(facts: Facts, origin: Record, into: Destination | None) -> Work | None:
    """From a start or an approval. None if a rebase or a squash has left this clone without its commit."""
    then = origin.snapshot
    changes = changes_after(facts, then, origin.data["branch"], into) if then else None
    return None if changes is None else Work(_name(origin), changes, origin)


def since_record_was_committed(facts: Facts, origin: Record, into: Destination | None) -> Work | None:
    """The next best starting point: just before the commit that brought the record."""
    path = f"{LEDGER}/{origin.file_name}"
    parents = (facts.git.ask("log", "-1", "--diff-filter=A", "--no-renames", "--format=%P", "--", path) or "").split()
    changes = changes_after(facts, Snapshot(parents[0], {}), origin.data["branch"], into) if parents else None
    return None if changes is None else Work(f"the commit that recorded {_name(origin)}", changes, origin)


def under_judgment(facts: Facts, start: Record, into: Destination | None) -> Changes | None:
    """What a human's decision on started work covers. Here, edits from before the start count too."""
    changes = (
        changes_after(facts, Snapshot(start.snapshot.head, {}), start.data["branch"], into) if start.snapshot else None
    )
    if changes is None and (work := since_record_was_committed(facts, start, into)):
        return work.changes
    return changes


def _name(origin: Record) -> str:
    return "the start" if origin.kind == START else "the plan's approval"


def work_since(facts: Facts, origin: Record | None, into: Destination | None) -> Work:
    trunk, tree = facts.trunk, facts.tree
    if origin and (work := since_record(facts, origin, into)):
        return work
    note = f"this clone lacks the commit of {_name(origin)}" if origin else "not started"
    if origin and (trunk.is_checked_out or not trunk.merge_base):
        return since_record_was_committed(facts, origin, into) or Work(f"{note}; fetch the whole history", None)
    if trunk.merge_base:
        return Work(f"the merge base with {trunk.name} ({note})", tree.changes_since(Snapshot(trunk.merge_base, {})))
    if tree.head and not trunk.is_checked_out:
        unrelated = (
            f"HEAD shares no commit with {trunk.name} here" if trunk.name else "no branch is known as the default"
        )
        return Work(f"it is not started, and {unrelated}", None)
    return Work(
        "the last commit (not started; for forbidden paths, since the definition's)",
        tree.changes_since(Snapshot(tree.head, {})),
    )


def committed_since_definition(facts: Facts, file: str) -> Changes:
    """For unstarted work on the default branch, where the merge base moves on with every commit."""
    commit = facts.tree.remembered(f"last {file}", lambda: facts.git.ask("log", "-1", "--format=%H", "--", file) or "")
    return (commit and changes_after(facts, Snapshot(commit, {}), facts.tree.branch)) or {}
