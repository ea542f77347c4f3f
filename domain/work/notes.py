"""What a checkout notes about its unfinished work, so that it can tell that work from what others did."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.paths import STATE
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
    # The excused files whose edits the work has thrown away, each with the entry that it left.
    discarded: Mapping[str, str] = {}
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


class _Stored(NamedTuple):
    """The notes as one file has them: the work's, and those of each target branch by name."""

    work: WorkNote
    branches: Mapping[str, BranchNote]
    last_target: str


_FILE = f"{STATE}/work-notes.json"


def _second_copy(checkout: Checkout) -> tuple[Storage, str]:
    """This one outlives `git clean -x`. It cannot be the only one, since agents' sandboxes may not write to `.git`."""
    layout = checkout.git.layout
    return Storage(layout.git_dir), f"gatedeck/notes-{digest(layout.prefix)[:12]}.json"


def _read_file(storage: Storage, path: str) -> _Stored | None:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(storage.read(path))
        branches = {name: BranchNote(**note) for name, note in stored["branches"].items()}
        return _Stored(WorkNote(**stored["work"]), branches, stored["last_target"])
    return None


def _read(checkout: Checkout) -> _Stored | None:
    return _read_file(checkout.storage, _FILE) or _read_file(*_second_copy(checkout))


def _write(checkout: Checkout, stored: _Stored) -> None:
    branches = {name: note._asdict() for name, note in stored.branches.items()}
    content = json.dumps(stored._asdict() | {"work": stored.work._asdict(), "branches": branches}).encode()
    checkout.storage.write(_FILE, content, durable=False)
    storage, path = _second_copy(checkout)
    with suppress(OSError):
        storage.write(path, content, durable=False)


def read_work_note(storage: Storage) -> WorkNote | None:
    stored = _read_file(storage, _FILE)
    return stored.work if stored else None


def read_notes(checkout: Checkout) -> Notes | None:
    stored, target = _read(checkout), checkout.target
    if stored is None:
        return None
    branch = stored.branches.get(target.name)
    if branch is None and f"refs/heads/{stored.last_target}" not in checkout.branches.refs:
        # The target was renamed.
        branch = stored.branches.get(stored.last_target)
    return Notes(stored.work, branch or BranchNote(target.tip, target.tip))


def write_notes(checkout: Checkout, notes: Notes) -> None:
    stored, target = _read(checkout), checkout.target.name
    branches = stored.branches if stored else {}
    _write(checkout, _Stored(notes.work, {**branches, target: notes.branch}, target))


def forget_committed(checkout: Checkout, target: str, paths: Collection[str]) -> None:
    stored = _read(checkout)
    if stored and (note := stored.branches.get(target)):
        committed = {path: before for path, before in note.committed.items() if path not in paths}
        _write(checkout, stored._replace(branches={**stored.branches, target: note._replace(committed=committed)}))
