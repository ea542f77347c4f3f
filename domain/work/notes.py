"""What a checkout notes about its unfinished work, so that it can tell that work from what others did."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.git.branches import TargetBranch
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage

# Who has been changing the checkout since its last note.
# An agent, as its hooks have told.
IN_SESSION = "in session"
# Whoever ran `start`, or an agent without hooks.
STARTED = "started"
# An agent's session is open, and has had no prompt yet.
UNPROMPTED = "unprompted"
# Every session has stopped, so it is a human.
BETWEEN_SESSIONS = "between sessions"
# Nobody has said.
UNKNOWN = "unknown"


class WorkNote(NamedTuple):
    activity: str = UNKNOWN
    # The entries of uncommitted files that are not the work's, and the paths of those that are.
    excused: Mapping[str, str] = {}
    uncommitted: Sequence[str] = ()
    # Whether every gate was met when the last session stopped. If no mission was open either, the work is judged, and
    # the next session begins new work.
    were_gates_met: bool = False
    is_judged: bool = False
    # The ids of the completions that moved the base, and of the missions that the current turn has completed.
    accepted_completions: Sequence[str] = ()
    completed_this_turn: Sequence[str] = ()
    # The accepted completions after which other work has begun. Each closes its mission here before it is committed.
    closed_here: Sequence[str] = ()
    # For git-ignored files that are forbidden: the patterns that were searched for, the digest of each file that they
    # found, and the files that the work has touched.
    ignored_patterns: Sequence[str] = ()
    ignored_digests: Mapping[str, str] = {}
    ignored_touched: Sequence[str] = ()


class BranchNote(NamedTuple):
    """The unfinished work that is committed on a target branch, as of its commit `tip`.

    It is kept by path and not by commit, so that it outlasts an amend, a rebase and a squash.
    """

    tip: str
    # The branch's commit when the work began.
    began: str
    # For each path that the work's commits changed, its entry before the work.
    committed: Mapping[str, str] = {}
    # Those of these paths that were committed while the hooks knew of an agent at work.
    in_sessions: Sequence[str] = ()


class Notes(NamedTuple):
    work: WorkNote
    branch: BranchNote


_WORK = JsonStore("work", WorkNote)
_BRANCHES = JsonStore("branch", BranchNote)


def read_work_note(storage: Storage) -> WorkNote | None:
    return _WORK.get(storage, "")


def read_notes(storage: Storage, target: TargetBranch) -> Notes | None:
    work = read_work_note(storage)
    if work is None:
        return None
    return Notes(work, _BRANCHES.get(storage, target.name) or BranchNote(target.tip, target.tip))


def write_notes(storage: Storage, target: str, notes: Notes) -> None:
    # The branch first: cut short after it, the older work note only excuses less.
    if notes.branch != _BRANCHES.get(storage, target):
        _BRANCHES.put(storage, target, notes.branch)
    _WORK.put(storage, "", notes.work)


def forget_committed(storage: Storage, target: str, paths: Collection[str]) -> None:
    if note := _BRANCHES.get(storage, target):
        committed = {path: before for path, before in note.committed.items() if path not in paths}
        _BRANCHES.put(storage, target, note._replace(committed=committed))
