"""Works out where the work began, in a checkout that has no notes yet."""

from collections.abc import Sequence

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import Record
from gatedeck.domain.work.notes import STARTED, BranchNote, Notes, WorkNote


def _parent_of_record(record: Record, checkout: Checkout) -> str:
    """A squash or a rebase can remove a record's own commit. The one before the record's arrival is the next best."""
    options = ("-1", "--diff-filter=A", "--no-renames", "--format=%P")
    parents = checkout.git.query("log", *options, "--", f"{LEDGER}/{record.file_name}") or ""
    return parents.partition(" ")[0]


def _first_commit(starts: Sequence[Record], checkout: Checkout) -> str | None:
    """Gives the commit that all these starts come after, or None if this clone lacks it."""
    commits = set()
    for start in starts:
        if not start.commit:
            return ""
        is_here = start.commit == checkout.tree.head or checkout.git.resolve(f"{start.commit}^{{commit}}")
        commits.add(start.commit if is_here else _parent_of_record(start, checkout))
    if "" in commits:
        return None
    return checkout.git.query("merge-base", "--octopus", *commits, *filter(None, [checkout.target.tip]))


def _last_accepted(checkout: Checkout, files: Sequence[str]) -> str:
    """Gives the newer of the last commit that a remote has, and the last one that changed a definition."""
    tree, git = checkout.tree, checkout.git
    pushed = checkout.merge_bases(list(checkout.target.remotes.values()))
    if tree.head in pushed or not files or any(file in tree.dirty and not tree.dirty[file][0] for file in files):
        return tree.head
    # An edit to a definition that a remote has is work like any other. Only a new definition begins new work.
    only_new = ["--diff-filter=A", "--no-renames"] if pushed else []
    words = ("log", "-1", "--format=%H", *only_new, "HEAD", *(f"^{commit}" for commit in pushed), "--", *files)
    defined = tree.remembered(f"defined {digest(words)[:24]}", lambda: git.query("--literal-pathspecs", *words) or "")
    return defined or next(iter(pushed), tree.head)


def first_notes(checkout: Checkout, starts: Sequence[Record], files: Sequence[str]) -> Notes | None:
    """`starts` are those of the open missions, and `files` define the work. Gives None if the history is lacking."""
    target = checkout.target
    if not target.is_checked_out:
        # What is on the target is this branch's business only if this very checkout put it there.
        starts = [start for start in starts if start.checkout == checkout.id]
    if not starts:
        tip = _last_accepted(checkout, files) if target.is_checked_out else target.tip
        return Notes(WorkNote(), BranchNote(tip, tip))
    commit = _first_commit(starts, checkout)
    if commit is None:
        return None
    first = min(starts, key=lambda start: start.commit != commit)
    excused = {path: now for path, (_, now) in first.snapshot.dirty.items()} if first.snapshot else {}
    return Notes(WorkNote(STARTED, excused), BranchNote(commit, commit))
