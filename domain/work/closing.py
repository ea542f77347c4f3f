"""When a completion has closed its mission."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.ledger.work_state import WorkState
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import BINDING_LENGTH, CLOSING, COMPLETION, Record
from gatedeck.domain.text import join_first


class Closure(NamedTuple):
    """How a mission was closed. `unchecked_files` came with its merge, and its completion had not covered them."""

    outcome: str
    unchecked_files: Sequence[str] = ()

    def __str__(self) -> str:
        if not self.unchecked_files:
            return self.outcome
        return (
            f"{self.outcome}; merged with changes that its completion did not cover: {join_first(self.unchecked_files)}"
        )


def _has_only_grown(checkout: Checkout, earlier: Sequence[str]) -> bool:
    """Whether the default branch has all the commits and completions that it had."""
    git, completions = checkout.git, f"{LEDGER}/*.{COMPLETION}.*"
    return len(earlier) == len(checkout.default_branch.commits) and all(
        old == new
        or (
            git.is_ancestor(old, new)
            and git.query("diff", "--quiet", "--no-renames", "--diff-filter=D", old, new, "--", completions) is not None
        )
        for old, new in zip(earlier, checkout.default_branch.commits, strict=True)
    )


def _landing(completion: Record, checkout: Checkout) -> list[str] | None:
    """If it has closed its mission by being on the default branch: the files that came along unchecked."""
    memo = checkout.memo("closed")
    if (commits := memo.get("commits")) != checkout.default_branch.commits:
        if not _has_only_grown(checkout, commits or ()):
            memo.take_all()
        memo.put("commits", checkout.default_branch.commits)
    unchecked: list[str] | None = memo.get(completion.id)
    if (
        unchecked is None
        and checkout.default_branch.contains(_path(completion))
        and landed_unedited(completion, checkout, checkout.default_branch.refs)
    ):
        memo.put(completion.id, unchecked := [] if completion.snapshot else _merged_unchecked(completion, checkout))
    return unchecked


def _path(record: Record) -> str:
    return f"{LEDGER}/{record.file_name}"


def closed_with(completion: Record, ledger: Ledger, checkout: Checkout) -> Closure | None:
    """Its outcome, if it has closed its mission: `finish` says so, or it has landed on the default branch."""
    outcome: str = completion.data_of(COMPLETION)["outcome"]
    if checkout.base_branch:
        is_closed = (
            completion.file_name in checkout.base_branch.records and completion.id not in checkout.base_branch.unclosed
        )
        return Closure(outcome) if is_closed else None
    if any(ledger.readable(ledger.entries(completion.subject, CLOSING, bound_to=(completion.id,)))):
        return Closure(outcome)
    if (unchecked := _landing(completion, checkout)) is None:
        return None
    return Closure(outcome, unchecked)


def landed_unedited(completion: Record, checkout: Checkout, refs: Sequence[str]) -> bool:
    """One that was made on the default branch must be committed with the work's files, and no later edit.

    Work on another branch has a merge between its completion and its closing, which CI can guard. Work on
    the default branch has only a commit, and a commit must not turn a failure into "done".
    """
    if (then := completion.snapshot) is None:
        return True
    git, uncommitted = checkout.git, completion.changes.keys() & then.dirty.keys()
    landed = git.query("log", "-1", "--diff-filter=A", "--no-renames", "--format=%H", *refs, "--", _path(completion))
    passed: list[str] = []
    while landed:
        passed.append(f"^{landed}")
        changes = checkout.tree.between(then.head, landed) or {}
        if any(
            file not in checkout.metadata and then.dirty.get(file, (0, None))[1] != new
            for file, (_, new) in changes.items()
        ):
            return False
        if not (missing := uncommitted - changes.keys()):
            return True
        later = git.query(
            "rev-list", "--reverse", *passed, *refs, "--", *(f":(literal){file}" for file in sorted(missing)[:100])
        )
        landed = (later or "").partition("\n")[0]
    return False


def _merged_unchecked(completion: Record, checkout: Checkout) -> list[str]:
    """The files that the commit which brought a branch's completion has otherwise than the completion saw them."""
    options = ("-1", "--first-parent", "-m", "--no-patch", "--diff-filter=A", "--no-renames", "--format=%H %P")
    found = checkout.git.query("log", *options, *checkout.default_branch.refs, "--", _path(completion)) or ""
    merge, before, *_ = (*found.split(), "", "")
    seen = completion.changes
    return [
        path
        for path, (old, new) in ((before and checkout.tree.between(before, merge)) or {}).items()
        # Where the default branch changed the file too, the merge's result is neither side's.
        if path not in checkout.metadata and (path not in seen or (old == seen[path][0] and new != seen[path][1]))
    ]


def retire_closed_rounds(mission: Mission, ledger: Ledger, checkout: Checkout) -> None:
    """A mission that is rewritten after it closed is new work: the claims and verdicts of the old are history."""
    earlier = [e for e in ledger.entries(mission.id, COMPLETION) if e.binding != mission.digest[:BINDING_LENGTH]]
    for completion in ledger.readable(reversed(earlier) if mission.terms else ()):
        if closed_with(completion, ledger, checkout):
            closings = ledger.entries(mission.id, CLOSING, bound_to=(completion.id,))
            last = max(completion.sequence, *(entry.sequence for entry in closings), 0)
            ledger.retire({**completion.data_of(COMPLETION)["seen"], mission.id: last})
            return


def may_be_closed(mission: Mission, ledger: Ledger) -> bool:
    """Without asking git."""
    return bool(mission.notes.external_outcome or ledger.entries(mission.id, COMPLETION))


def ending(mission: Mission, work_state: WorkState, ledger: Ledger, checkout: Checkout) -> Closure | None:
    """How the mission was closed; None if it is open. Under audit, only what the base had closed is."""
    if work_state.completion and (closure := closed_with(work_state.completion, ledger, checkout)):
        return closure
    theirs = mission.notes.external_outcome
    return (
        Closure(theirs)
        if theirs and (not checkout.base_branch or checkout.base_branch.closed.get(mission.id) == mission.digest)
        else None
    )
