"""What a piece of work has changed: from its starting point, and less what others brought."""

from typing import NamedTuple

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.default_branch import Destination
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import START, Record, Snapshot


class WorkChanges(NamedTuple):
    """`changes` is None where they cannot be known; `since` then says why."""

    since: str
    changes: Changes | None
    origin: Record | None = None

    @property
    def started(self) -> bool:
        return self.origin is not None and self.origin.kind == START


def changes_after(checkout: Checkout, then: Snapshot, branch: str, into: Destination | None = None) -> Changes | None:
    changes = checkout.tree.changes_since(then)
    if not changes:
        return changes
    arrived = checkout.arrivals(then.head, branch, into)
    # Dirt from before the start that is gone again, as it is in any clone, is not the work's doing.
    return {
        path: pair
        for path, pair in changes.items()
        if path not in arrived and not (path in then.dirty and then.dirty[path][0] == pair[1])
    }


def since_record(checkout: Checkout, origin: Record, into: Destination | None) -> WorkChanges | None:
    """From a start or an approval. None if a rebase or a squash has left this clone without its commit."""
    then = origin.snapshot
    changes = changes_after(checkout, then, origin.branch, into) if then else None
    return None if changes is None else WorkChanges(_name(origin), changes, origin)


def since_record_was_committed(checkout: Checkout, origin: Record, into: Destination | None) -> WorkChanges | None:
    """The next best starting point: just before the commit that brought the record."""
    path = f"{LEDGER}/{origin.file_name}"
    parents = (
        checkout.git.query("log", "-1", "--diff-filter=A", "--no-renames", "--format=%P", "--", path) or ""
    ).split()
    changes = changes_after(checkout, Snapshot(parents[0], {}), origin.branch, into) if parents else None
    return None if changes is None else WorkChanges(f"the commit that recorded {_name(origin)}", changes, origin)


def under_judgment(checkout: Checkout, start: Record, into: Destination | None) -> Changes | None:
    """What a human's decision on started work covers. Here, edits from before the start count too."""
    changes = changes_after(checkout, Snapshot(start.snapshot.head, {}), start.branch, into) if start.snapshot else None
    if changes is None and (work := since_record_was_committed(checkout, start, into)):
        return work.changes
    return changes


def _name(origin: Record) -> str:
    return "the start" if origin.kind == START else "the plan's approval"


def work_since(checkout: Checkout, origin: Record | None, into: Destination | None) -> WorkChanges:
    default_branch, tree = checkout.default_branch, checkout.tree
    if origin and (work := since_record(checkout, origin, into)):
        return work
    note = f"this clone lacks the commit of {_name(origin)}" if origin else "not started"
    if origin and (default_branch.is_checked_out or not default_branch.merge_base):
        return since_record_was_committed(checkout, origin, into) or WorkChanges(
            f"{note}; fetch the whole history", None
        )
    if default_branch.merge_base:
        return WorkChanges(
            f"the merge base with {default_branch.name} ({note})",
            tree.changes_since(Snapshot(default_branch.merge_base, {})),
        )
    if tree.head and not default_branch.is_checked_out:
        unrelated = (
            f"HEAD shares no commit with {default_branch.name} here"
            if default_branch.name
            else "no branch is known as the default"
        )
        return WorkChanges(f"it is not started, and {unrelated}", None)
    return WorkChanges(
        "the last commit (not started; for forbidden paths, since the definition's)",
        tree.changes_since(Snapshot(tree.head, {})),
    )


def committed_since_definition(checkout: Checkout, file: str) -> Changes:
    """For unstarted work on the default branch, where the merge base moves on with every commit."""
    commit = checkout.tree.remembered(
        f"last {file}", lambda: checkout.git.query("log", "-1", "--format=%H", "--", file) or ""
    )
    return (commit and changes_after(checkout, Snapshot(commit, {}), checkout.tree.branch)) or {}
