"""When a completion has closed its mission."""

from collections.abc import Sequence

from .facts import Facts
from .ledger import Ledger
from .model import Mission
from .progress import Progress
from .records import BINDING_LENGTH, CLOSING, COMPLETION, Record
from .selection import bookkeeping
from .storage import LEDGER
from .words import some

UNCHECKED = "; merged with changes that its completion did not cover: "


def has_closed(completion: Record, ledger: Ledger, facts: Facts) -> bool:
    """`finish` says so, or it is on the default branch; if it was made there, with no later edit beside it.

    Work on another branch has a merge between its completion and its closing, which CI can guard. Work on
    the default branch has only a commit, and a commit must not turn a failure into "done".
    """
    if facts.audit:
        return completion.file_name in facts.audit.records and completion.id not in facts.audit.unclosed
    if any(ledger.readable(ledger.entries(completion.subject, CLOSING, bound_to=(completion.id,)))):
        return True
    return facts.trunk.holds(f"{LEDGER}/{completion.file_name}") and landed_unedited(
        completion, facts, facts.trunk.refs
    )


def landed_unedited(completion: Record, facts: Facts, refs: Sequence[str]) -> bool:
    then, memo = completion.snapshot, facts.memo("closed")
    if then is None or memo.get(completion.id):
        return True
    path = f"{LEDGER}/{completion.file_name}"
    landed = facts.git.ask("log", "-1", "--diff-filter=A", "--no-renames", "--format=%H", *refs, "--", path)
    changes = facts.tree.between(then.head, landed or facts.tree.head) or {}
    if any(not bookkeeping(file) and then.dirty.get(file, (0, None))[1] != new for file, (_, new) in changes.items()):
        return False
    if uncommitted := (completion.changes.keys() & then.dirty.keys()) - changes.keys():
        since = [f"^{then.head}"] if then.head else []
        later = facts.git.ask(
            "log", "-z", "--format=", "--name-only", "--no-renames", "--relative", *since, *refs, "--"
        )
        if uncommitted - set((later or "").split("\0")):
            return False
    memo.put(completion.id, True)
    return True


def _merged_unchecked(completion: Record, facts: Facts) -> list[str]:
    """The files that the commit which brought a branch's completion has otherwise than the completion saw them."""
    memo = facts.memo("unchecked")
    if memo.get(completion.id) is None:
        options = ("-1", "--first-parent", "-m", "--no-patch", "--diff-filter=A", "--no-renames", "--format=%H %P")
        found = facts.git.ask("log", *options, *facts.trunk.refs, "--", f"{LEDGER}/{completion.file_name}") or ""
        merge, before, *_ = (*found.split(), "", "")
        seen = completion.changes
        memo.put(
            completion.id,
            [
                path
                for path, (old, new) in ((before and facts.tree.between(before, merge)) or {}).items()
                # Where the default branch changed the file too, the merge's result is neither side's.
                if not bookkeeping(path) and (path not in seen or (old == seen[path][0] and new != seen[path][1]))
            ],
        )
    return list(memo.get(completion.id))


def _outcome(completion: Record, ledger: Ledger, facts: Facts) -> str:
    is_checked = (
        facts.audit or completion.snapshot or ledger.entries(completion.subject, CLOSING, bound_to=(completion.id,))
    )
    unchecked = [] if is_checked else _merged_unchecked(completion, facts)
    return str(completion.data["outcome"]) + (f"{UNCHECKED}{some(unchecked)}" if unchecked else "")


def retire_closed_rounds(mission: Mission, ledger: Ledger, facts: Facts) -> None:
    """A mission that is rewritten after it closed is new work: the claims and verdicts of the old are history."""
    earlier = [e for e in ledger.entries(mission.id, COMPLETION) if e.binding != mission.digest[:BINDING_LENGTH]]
    for completion in ledger.readable(reversed(earlier) if mission.terms else ()):
        if has_closed(completion, ledger, facts):
            closings = ledger.entries(mission.id, CLOSING, bound_to=(completion.id,))
            last = max(completion.sequence, *(entry.sequence for entry in closings), 0)
            ledger.retire({**completion.data["seen"], mission.id: last})
            return


def ending(mission: Mission, progress: Progress, ledger: Ledger, facts: Facts) -> str | None:
    """How the mission was closed; None if it is open. Under audit, only what the base had closed is."""
    if progress.completion and has_closed(progress.completion, ledger, facts):
        return _outcome(progress.completion, ledger, facts)
    theirs: str = mission.notes.get("ending", "")
    return theirs if theirs and (not facts.audit or facts.audit.closed.get(mission.id) == mission.digest) else None
