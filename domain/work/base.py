"""The base, and the change: how the files differ from it. Every gate, diff, hook and report reads this one value.

On a branch, the base is the merge base with the target. On the target itself, it is HEAD without the unfinished work
that the checkout's notes know of. Uncommitted files that were there before the work are part of the base.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.paths import OWN_FOLDERS
from gatedeck.domain.model.records import Snapshot
from gatedeck.domain.work.notes import BETWEEN_SESSIONS, STARTED, UNKNOWN, BranchNote, Notes, WorkNote

if TYPE_CHECKING:
    from gatedeck.domain.git.reflog import Commit


class Base(NamedTuple):
    """`changes` is None if this clone cannot tell them. `name` then says why."""

    name: str
    changes: Changes | None
    # The commit whose records are older than the change.
    commit: str = ""
    # Whether there is a base, and this shallow or partial clone lacks it.
    is_unfetched: bool = False


def _first_definitions(commits: Iterable["Commit"], checkout: Checkout) -> dict[str, str]:
    """A definition that is first committed while nobody is known to be at work is the base's from then on."""
    first: dict[str, tuple[str, str]] = {}
    for commit in commits:
        first = commit.changes | first
    return {
        path: added
        for path, (before, added) in first.items()
        if not before and path in checkout.metadata and not path.startswith(OWN_FOLDERS)
    }


def _follow_commits(notes: Notes, checkout: Checkout, is_work: bool) -> dict[str, str]:
    """Gives the unfinished work on the target, after the commits that it has gained since the note."""
    from gatedeck.domain.git.reflog import NewCommits

    work, branch = notes
    target, committed = checkout.target, dict(branch.committed)
    moved = checkout.tree.between(branch.tip, target.tip) or {}
    if not is_work:
        # A human's commits are the work's only where they hold its uncommitted files.
        moved = {path: pair for path, pair in moved.items() if path in committed or path in work.uncommitted}
    is_unattended = is_work and work.activity == UNKNOWN
    if not moved and not is_unattended:
        return committed
    new = NewCommits(checkout.git, branch.tip, target.tip)
    own = new.own(target)
    own_paths = {path for commit in own for path in new.commits[commit].changes}
    by_others = [commit.changes for name, commit in new.commits.items() if name not in own]
    others_paths = {path for changes in by_others for path in changes}
    if is_unattended:
        committed = _first_definitions(new.commits.values(), checkout) | committed
    for path, (before, _) in moved.items():
        # A path that no new commit touches was changed by dropping one.
        if path in own_paths or (path not in others_paths and target.is_checked_out):
            committed.setdefault(path, work.excused.get(path, before))
    # The base takes each change of others that was made on top of it.
    for changes in by_others:
        for path in changes.keys() & committed.keys():
            if changes[path][0] == committed[path]:
                committed[path] = changes[path][1]
    return {path: before for path, before in committed.items() if path not in moved or moved[path][1] != before}


def _discarded(work: WorkNote, checkout: Checkout, is_work: bool) -> dict[str, str]:
    """Finds the edits of others that the work has thrown away, as `git restore`, `git stash` and `git clean` do."""
    tree = checkout.tree
    entries = tree.entries((work.excused if is_work else work.discarded).keys() - tree.dirty.keys())
    if not is_work:
        return {path: entry for path, entry in entries.items() if work.discarded[path] == entry}
    gone = sorted(path for path, entry in entries.items() if entry != work.excused[path])
    if not gone:
        return {}
    from gatedeck.domain.git.reflog import versions_committed_lately

    committed = versions_committed_lately(checkout.git, gone)
    return {path: entries[path] for path in gone if work.excused[path] not in committed.get(path, ())}


def bring_up_to_date(notes: Notes, checkout: Checkout, *, is_work: bool) -> Notes:
    """Gives the notes for the checkout as it is now. `is_work` says whose doing the edits since the last ones are."""
    # A worktree that was made for one piece of work has no other. What the agent left running may still edit it.
    if notes.work.activity == BETWEEN_SESSIONS and checkout.git.layout.is_linked_worktree and checkout.isolated_work:
        is_work = True
    work, branch = notes
    target = checkout.target
    if target.tip and target.tip != branch.tip:
        key = digest(branch, work.activity, work.excused, work.uncommitted, target, is_work)[:24]
        committed = checkout.tree.remembered(f"work {key}", lambda: _follow_commits(notes, checkout, is_work))
        in_sessions = committed.keys() & branch.in_sessions
        if work.activity not in (STARTED, UNKNOWN):
            in_sessions |= committed.keys() - branch.committed.keys()
        branch = BranchNote(target.tip, branch.began, committed, sorted(in_sessions))
    dirty, discarded = checkout.tree.dirty, _discarded(work, checkout, is_work)
    if not is_work:
        own = {*work.uncommitted, *discarded}
        excused = {path: now for path, (_, now) in dirty.items() if path not in own}
        work = work._replace(excused=excused | {path: entry for path, entry in work.excused.items() if path in own})
    uncommitted = [path for path, (_, now) in dirty.items() if work.excused.get(path) != now]
    return Notes(work._replace(uncommitted=uncommitted, discarded=discarded), branch)


def _inherited_paths(branch: BranchNote, checkout: Checkout, merge_base: str) -> list[str]:
    from gatedeck.domain.git.reflog import NewCommits, first_commit_of, made_on

    git, tree = checkout.git, checkout.tree
    name = tree.branch or checkout.branch_being_rebased
    made_here = made_on(git, f"refs/heads/{name}") if name else set()

    def inherited_at(cut: str, paths: Collection[str]) -> list[str]:
        """The branch has not inherited a file that was still the base's at `cut`, unless it changed that itself."""
        if not paths:
            return []
        later = tree.between(cut, branch.tip) or {}
        since_began = {} if git.is_ancestor(cut, branch.began) else tree.between(branch.began, cut) or {}
        untouched = {
            path for path in later.keys() & paths if later[path][0] == branch.committed[path] or path not in since_began
        }
        commits = NewCommits(git, cut, branch.tip).commits if untouched else {}
        merged = {path for commit in made_here & commits.keys() for path in commits[commit].changes}
        return [path for path in paths if path not in untouched or path in merged]

    # Without hooks, what the target has gained since the branch was made may well be a human's.
    first = first_commit_of(git, f"refs/heads/{name}") if name else ""
    made_at = git.query("merge-base", first, merge_base) if first else None
    by_agents = branch.committed.keys() & branch.in_sessions
    return inherited_at(merge_base, by_agents) + inherited_at(
        made_at or merge_base, branch.committed.keys() - by_agents
    )


def inherited_work(branch: BranchNote, checkout: Checkout, merge_base: str) -> Mapping[str, str]:
    """Gives the target's unfinished work that the checked-out branch has taken over, or has put there itself."""
    if not branch.committed or checkout.target.is_checked_out:
        return branch.committed
    key = f"inherited {digest(branch, checkout.tree.branch, merge_base)[:24]}"
    paths = checkout.tree.remembered(key, lambda: _inherited_paths(branch, checkout, merge_base))
    return {path: branch.committed[path] for path in paths}


def _pushed_past_the_target(checkout: Checkout, merge_base: str) -> dict[str, str]:
    """Gives the entries from before the branch's own commits, where it has pushed them straight to the target."""
    target, tree = checkout.target, checkout.tree
    if not target.remotes or merge_base in checkout.merge_bases([target.tip] if target.tip else []):
        return {}
    from gatedeck.domain.git.reflog import pushes_from

    def find() -> dict[str, str]:
        ref = f"refs/heads/{tree.branch}" if tree.branch else "HEAD"
        entries: dict[str, str] = {}
        for old, new in pushes_from(checkout.git, ref, target.remotes):
            if not (target.tip and checkout.git.is_ancestor(new, target.tip)):
                entries = {path: before for path, (before, _) in (tree.between(old, new) or {}).items()} | entries
        return entries

    return tree.remembered(f"pushed {digest(tree.branch, target)[:24]}", find)


def _with_base_entries(changes: Changes, entries: Mapping[str, str], checkout: Checkout) -> Changes:
    """Gives the changes against a base that has these entries in place of its commit's."""
    now = checkout.tree.entries(entries.keys() - changes.keys()) | {path: new for path, (_, new) in changes.items()}
    merged = changes | {path: (before, now[path]) for path, before in entries.items()}
    return {path: pair for path, pair in sorted(merged.items()) if pair[0] != pair[1]}


def _without_excused(changes: Changes, work: WorkNote, checkout: Checkout) -> Changes:
    for path, (at_head, now) in checkout.tree.dirty.items():
        # A rebase begins with no tracked file edited, so these edits are the branch's own commits.
        if at_head and checkout.branch_being_rebased:
            continue
        # A file that the work has committed a change to stays its own.
        if path in work.excused and path in changes and changes[path][0] == at_head:
            changes[path] = (work.excused[path], now)
    for path, now in work.discarded.items():
        changes.setdefault(path, (work.excused[path], now))
    return {path: pair for path, pair in changes.items() if pair[0] != pair[1]}


def _targets_versions(changes: Changes, base: str, tip: str, checkout: Checkout) -> dict[str, str]:
    """Gives the entries, now or at HEAD, that the target has had since the base. A rebase copies such commits."""
    tree = checkout.tree
    if tip == base or not changes:
        return {}

    def find() -> dict[str, list[str]]:
        from gatedeck.domain.git.reflog import versions_since

        # A version that the target has since undone would come back with the merge.
        paths = sorted(changes.keys() & (tree.between(base, tip) or {}).keys())
        return versions_since(checkout.git, base, tip, paths) if paths else {}

    versions = tree.remembered(f"versions {digest(base, tip, list(changes))[:24]}", find)
    return {
        path: entry for path in versions for entry in tree.dirty.get(path, changes[path][1:]) if entry in versions[path]
    }


def find_base(checkout: Checkout, notes: Notes) -> Base:
    """`notes` must be up to date."""
    target, tree = checkout.target, checkout.tree
    if target.is_checked_out or not tree.head:
        name, commit = "the work began", tree.head
        # During a pull, the working files already have what it brings.
        tips = list(target.remotes.values()) if checkout.is_merging else []
    elif bases := checkout.merge_bases(target.commits):
        name, commit, tips = f"the merge base with {target.name}", bases[0], target.commits
    elif target.name:
        name = f"HEAD shares no commit with {target.name} here; fetch the whole history"
        return Base(name, None, is_unfetched=checkout.git.is_shallow())
    else:
        return Base("no branch is known as the default; set init.defaultBranch", None)
    changes = tree.changes_since(Snapshot(commit, {}))
    if changes is None:
        return Base(f"this clone lacks the files of {commit[:12]}; fetch them", None, is_unfetched=True)
    inherited = dict(inherited_work(notes.branch, checkout, commit))
    if not target.is_checked_out:
        inherited = _pushed_past_the_target(checkout, commit) | inherited
    judged = {path: pair for path, pair in changes.items() if path not in notes.branch.committed}
    entries: dict[str, str] = {}
    for tip in tips:
        entries |= _targets_versions(judged, commit, tip, checkout)
    entries |= inherited
    changes = _without_excused(_with_base_entries(changes, entries, checkout), notes.work, checkout)
    if target.is_checked_out or inherited:
        commit = notes.branch.began
    return Base(name, changes, commit)
