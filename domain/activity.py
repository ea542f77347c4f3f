"""Notes who is at work in a checkout, so that an evaluation can tell the work from what a human did in between.

Each function here is one event. It says whose doing the edits since the last note are, and who is at work from now on.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.ledger.actor import Actor, agent_variable
from gatedeck.domain.model.paths import STATE
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.work.base import bring_up_to_date
from gatedeck.domain.work.ignored_files import with_ignored_files
from gatedeck.domain.work.inputs import Inputs
from gatedeck.domain.work.notes import (
    BETWEEN_SESSIONS,
    IN_SESSION,
    STARTED,
    UNKNOWN,
    UNPROMPTED,
    BranchNote,
    Notes,
    WorkNote,
    forget_committed,
    read_work_note,
    write_notes,
)
from gatedeck.domain.workspace import Workspace

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation

_AT_WORK = (IN_SESSION, STARTED)
# In these states, the edits so far are taken for a human's when work begins.
_NOBODY_AT_WORK = (UNKNOWN, BETWEEN_SESSIONS)


@contextmanager
def _updating(inputs: Inputs) -> Iterator[Notes | None]:
    """Gives the last notes, under a lock. Gives None where none may be written: for `verify`, or without a base."""
    if inputs.checkout.base_branch:
        yield None
        return
    with lock_folder(os.path.dirname(inputs.checkout.storage.prepare(f"{STATE}/lock"))):
        inputs.forget_notes()
        yield inputs.last_notes
    inputs.forget_notes()


def _write(inputs: Inputs, last: Notes, notes: Notes, *, is_work: bool) -> None:
    checkout = inputs.checkout
    lists = {owner.forbidden_paths for mission in inputs.definitions.missions for owner in mission.owners} - {()}
    notes = notes._replace(work=with_ignored_files(notes.work, checkout, lists, is_work=is_work))
    newly_excused = [path for path, entry in notes.work.excused.items() if last.work.excused.get(path) != entry]
    if newly_excused:
        from gatedeck.domain.git.diff import keep_uncommitted

        # These files are now the base's, so a diff needs their content.
        keep_uncommitted(checkout, newly_excused)
    write_notes(checkout, notes)


def _without_work(notes: Notes, checkout: Checkout) -> Notes:
    """A commit that only an uncommitted edit has undone was not judged, so it stays the work's."""
    dirty = checkout.tree.dirty
    undone = {path: old for path, old in notes.branch.committed.items() if path in dirty and dirty[path][1] == old}
    work = notes.work._replace(uncommitted=(), discarded={}, ignored_touched=())
    return Notes(work, notes.branch._replace(committed=undone))


def _moved_on(checkout: Checkout, last: Notes, *, is_work: bool) -> Notes:
    notes = last
    if last.work.is_judged and not is_work and checkout.target.is_checked_out:
        notes = _without_work(last, checkout)
    work, branch = bring_up_to_date(notes, checkout, is_work=is_work)
    if checkout.target.is_checked_out:
        now = checkout.tree.entries(branch.committed.keys() - checkout.tree.dirty.keys())
        branch = branch._replace(
            committed={path: before for path, before in branch.committed.items() if now.get(path) != before}
        )
    if not (is_work or branch.committed or work.uncommitted):
        branch = branch._replace(began=branch.tip)
    return Notes(work, branch)


def _move_on(inputs: Inputs, last: Notes, activity: str, *, is_work: bool) -> None:
    work, branch = _moved_on(inputs.checkout, last, is_work=is_work)
    work = work._replace(activity=activity, is_judged=False, were_gates_met=work.were_gates_met and not is_work)
    _write(inputs, last, Notes(work, branch), is_work=is_work)


def _closing_completed(notes: Notes) -> Notes:
    work = notes.work._replace(completed_this_turn=(), closed_here=notes.work.accepted_completions)
    return notes._replace(work=work)


def _in_a_new_turn(notes: Notes, inputs: Inputs) -> Notes:
    """A completed mission stays open while the agent that went on with it has left gates unmet."""
    work = notes.work
    if not work.completed_this_turn or work.were_gates_met:
        return _closing_completed(notes)
    is_on_a_branch = not inputs.checkout.target.is_checked_out
    if work.uncommitted or notes.branch.committed or (is_on_a_branch and inputs.changed_files):
        return notes
    return _closing_completed(notes)


def activity_in(storage: Storage) -> str:
    note = read_work_note(storage)
    return note.activity if note else UNKNOWN


# What the agents' hooks tell


def session_opened(inputs: Inputs, *, others_at_work: bool) -> None:
    with _updating(inputs) as last:
        if last:
            activity = IN_SESSION if others_at_work else UNPROMPTED
            _move_on(inputs, last, activity, is_work=last.work.activity not in _NOBODY_AT_WORK)


def agent_prompted(inputs: Inputs) -> None:
    with _updating(inputs) as last:
        if last:
            is_work = last.work.activity in _AT_WORK
            work, branch = _in_a_new_turn(_moved_on(inputs.checkout, last, is_work=is_work), inputs)
            work = work._replace(activity=IN_SESSION, is_judged=False, were_gates_met=False)
            _write(inputs, last, Notes(work, branch), is_work=is_work)


def agent_about_to_act(inputs: Inputs) -> None:
    """For an agent that uses a tool, and whose prompt no hook has told of."""
    with _updating(inputs) as last:
        if last:
            _move_on(inputs, last, IN_SESSION, is_work=last.work.activity not in _NOBODY_AT_WORK)


def agent_has_acted(inputs: Inputs) -> None:
    """For an agent that is stopping. Whatever has changed since the last note is its doing."""
    if activity_in(inputs.checkout.storage) != IN_SESSION:
        with _updating(inputs) as last:
            if last:
                _move_on(inputs, last, IN_SESSION, is_work=True)


def agents_stopped(inputs: Inputs, evaluation: Evaluation | None = None) -> None:
    """`evaluation` is that of the stop. There is none for a session that was interrupted or has ended."""
    with _updating(inputs) as last:
        if last is None or last.work.activity == BETWEEN_SESSIONS:
            return
        is_work = last.work.activity != UNPROMPTED
        work, branch = _moved_on(inputs.checkout, last, is_work=is_work)
        if evaluation and evaluation.board.done:
            # A stop on another branch says nothing of the target's unfinished work.
            is_judged = inputs.checkout.target.is_checked_out and not evaluation.open_missions
            work = work._replace(were_gates_met=True, is_judged=is_judged)
        _write(inputs, last, Notes(work._replace(activity=BETWEEN_SESSIONS), branch), is_work=is_work)


# What the commands tell


def evaluate_to_act(workspace: Workspace, actor: Actor | None) -> Evaluation:
    """Evaluates for a command that acts. An agent's command shows that an agent has been at work."""
    inputs, is_agent = workspace.inputs(), _is_agent(actor)
    is_news = not inputs.has_notes or (is_agent and activity_in(workspace.storage) not in _AT_WORK)
    # A folder in which gatedeck has nothing to do is left without a trace.
    if is_news and workspace.is_in_use():
        _command_run(inputs, is_agent=is_agent)
    return workspace.evaluate(inputs)


def _is_agent(actor: Actor | None) -> bool:
    if actor is None:
        return bool(agent_variable())
    return not actor.is_human


def _command_run(inputs: Inputs, *, is_agent: bool) -> None:
    with _updating(inputs) as last:
        if last and is_agent:
            _move_on(inputs, last, IN_SESSION if last.work.activity == UNPROMPTED else STARTED, is_work=True)
        elif last:
            _write(inputs, last, last, is_work=False)


def work_started(inputs: Inputs, actor: Actor) -> None:
    """For `start`. It excuses nothing that was done while somebody was known to be at work."""
    with _updating(inputs) as last:
        if last is None:
            return
        was, dirty = last.work.activity, inputs.checkout.tree.dirty
        if was not in _NOBODY_AT_WORK:
            _move_on(inputs, last, STARTED if was == STARTED else IN_SESSION, is_work=True)
            return
        if not actor.is_human:
            # An agent without hooks may be starting late. Only files that are new to git, and that may have been there
            # before any note, are not put down to it.
            edited = [
                path
                for path, (old, now) in dirty.items()
                if last.work.excused.get(path) != now and (old or inputs.has_notes)
            ]
            last = last._replace(
                work=last.work._replace(uncommitted=[*last.work.uncommitted, *edited], is_judged=False)
            )
        _move_on(inputs, last, STARTED, is_work=False)


def work_claimed(inputs: Inputs) -> None:
    """For a `start` that has succeeded. What was completed before it is over."""
    with _updating(inputs) as last:
        if last and _in_a_new_turn(last, inputs) != last:
            write_notes(inputs.checkout, _in_a_new_turn(last, inputs))


def set_up(inputs: Inputs, actor: Actor | None) -> None:
    """For `init` and `install`. What is there when a human runs these is no part of the work that follows."""
    with _updating(inputs) as last:
        if last is None:
            return
        was = last.work.activity
        if was not in _NOBODY_AT_WORK or (_is_agent(actor) and inputs.has_notes):
            _move_on(inputs, _in_a_new_turn(last, inputs), was if was not in _NOBODY_AT_WORK else STARTED, is_work=True)
            return
        # Definitions that git does not have yet are still drafts, which their author may change freely.
        checkout = inputs.checkout
        drafts = {path for path, (old, _) in checkout.tree.dirty.items() if not old and path in checkout.metadata}
        work, branch = _moved_on(checkout, _closing_completed(last), is_work=False)
        excused = {path: entry for path, entry in work.excused.items() if path not in drafts}
        work = work._replace(activity=UNKNOWN, is_judged=False, excused=excused)
        _write(inputs, last, Notes(work, branch), is_work=False)


def human_claims_edits(inputs: Inputs) -> None:
    """For a human who completes work of their own, which they did between sessions."""
    with _updating(inputs) as last:
        if last and last.work.activity == BETWEEN_SESSIONS:
            notes = _without_work(last, inputs.checkout) if last.work.is_judged else last
            _move_on(inputs, notes, STARTED, is_work=True)


def work_accepted(inputs: Inputs, completions: Sequence[str] = (), mission_id: str = "") -> None:
    """Moves the base past the whole change, which has been judged. On another branch than the target, a merge does."""
    with _updating(inputs) as last:
        if last is None or not inputs.checkout.target.is_checked_out:
            return
        work, tip = last.work, inputs.checkout.target.tip
        uncommitted = [
            one for one in (*work.accepted_completions, *completions) if one not in inputs.checkout.records_in(tip)
        ]
        work = work._replace(accepted_completions=uncommitted)
        if work.activity == IN_SESSION and mission_id:
            work = work._replace(completed_this_turn=[*work.completed_this_turn, mission_id])
        activity = UNKNOWN if work.activity == STARTED else work.activity
        branch = bring_up_to_date(last, inputs.checkout, is_work=work.activity != BETWEEN_SESSIONS).branch
        notes = _without_work(Notes(work, branch._replace(began=tip)), inputs.checkout)
        _move_on(inputs, notes, activity, is_work=False)


def unfinished_work(inputs: Inputs) -> BranchNote:
    """Gives the committed part of the change, as a note for a branch that is cut from HEAD."""
    tree, excused = inputs.checkout.tree, inputs.notes.work.excused if inputs.notes else {}
    at_head = tree.entries(inputs.known_changes.keys()) | {path: old for path, (old, _) in tree.dirty.items()}
    committed = {
        path: old for path, (old, _) in inputs.known_changes.items() if old not in (at_head[path], excused.get(path))
    }
    return BranchNote(tree.head, inputs.base.commit, committed)


def work_isolated(
    here: Inputs, unfinished: BranchNote, there: Inputs, prepared: Mapping[str, str], *, is_begun: bool
) -> None:
    """For `isolate`, with `here` as it was before. Work that has begun keeps its base on the new branch.

    `prepared` has the entries of the files that were copied or built in a new worktree, which are not the work's.
    """
    if here.notes is None:
        return
    is_same_folder = here.checkout.storage.root == there.checkout.storage.root
    if not (is_begun or (is_same_folder and here.checkout.target.is_checked_out)):
        unfinished = BranchNote(unfinished.tip, unfinished.tip)
    with _updating(there):
        work = here.notes.work if is_same_folder else WorkNote(STARTED if is_begun else UNKNOWN, prepared)
        notes = Notes(work, unfinished)
        _write(there, notes, notes, is_work=is_same_folder)


def work_merged(
    inputs: Inputs, target: str, paths: Collection[str], completions: Sequence[str], *, is_all_work: bool
) -> None:
    """For `finish`. The target's unfinished work in these paths was judged with the branch that inherited it."""
    with _updating(inputs) as last:
        if last:
            work = last.work._replace(accepted_completions=[*last.work.accepted_completions, *completions])
            if is_all_work and work.activity == STARTED:
                work = work._replace(activity=UNKNOWN)
            # The note moves past the merge now, as a later rebase would hide that `finish` brought these commits.
            branch = bring_up_to_date(last, inputs.checkout, is_work=last.work.activity in _AT_WORK).branch
            write_notes(inputs.checkout, Notes(work, branch))
        forget_committed(inputs.checkout, target, paths)
