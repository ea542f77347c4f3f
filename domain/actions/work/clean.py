"""Removes the worktrees and branches whose work has landed. Whatever exists nowhere else keeps its worktree."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.sessions import SESSIONS, present
from gatedeck.domain.checkouts.removal import preparation_of, unsaved_files
from gatedeck.domain.errors import GatedeckError, GitError
from gatedeck.domain.git.branches import DEVELOP
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.merge import Merger, require_merges
from gatedeck.domain.git.operations import operation_in_progress, operation_on_branch
from gatedeck.domain.git.reflog import has_had_own_commits
from gatedeck.domain.system.location import named_sessions
from gatedeck.domain.system.pids import agent_process_in
from gatedeck.domain.system.run_locks import running_stems
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace


class Cleanup(NamedTuple):
    """What became of a branch whose work has landed. `kept_because` is empty if it was removed, with its worktree."""

    branch: str
    commit: str
    into: str
    worktree: str = ""
    kept_because: str = ""

    def describe(self, *, dry_run: bool = False) -> str:
        what = f"{self.branch} and {self.worktree}" if self.worktree else self.branch
        if self.kept_because:
            return f"Kept {what}: {self.kept_because}."
        return f"{'Would remove' if dry_run else 'Removed'} {what}: {self.into} has its work ({self.commit[:12]})."


def _idle_launched_agent(storage: Storage) -> str:
    """Gives the id of an agent that gatedeck started here and that has stopped. It ends with its worktree."""
    if not os.path.isdir(storage.root):
        return ""
    files = LaunchFiles(Git(storage.root))
    launch = files.read()
    if launch is None or launch.id in named_sessions():
        return ""
    session = SESSIONS.get(storage, launch.id)
    return "" if files.is_running and (session is None or session.is_at_work) else launch.id


def _reason_to_keep(git: Git, top: str, tops: Sequence[str], landed: str) -> str:
    """`tops` are those of all the worktrees, with the main one first."""
    if top == tops[0]:
        return "it is checked out in the main worktree; switch to another branch"
    storage, git_dir = Storage(os.path.normpath(f"{top}/{git.layout.prefix}")), Git(top).layout.git_dir
    idle_id = _idle_launched_agent(storage)
    if sessions := [session for session in present(storage) if session.id != idle_id]:
        return f"{sessions[0].agent} is {sessions[0].state} there"
    if process := agent_process_in(top, except_marked=idle_id):
        return f"{process} is running there"
    if running_stems(storage):
        return "a check is running there"
    if operation := operation_in_progress(git_dir):
        return f"it is in the middle of {operation}"
    if os.path.exists(f"{git_dir}/locked"):
        return "it is locked; `git worktree unlock` ends that"
    if inner := [other for other in tops if other.startswith(f"{top}/")]:
        return f"it holds the worktree {inner[0]}"
    if unsaved := list(unsaved_files(top, tops[0], landed, preparation_of(storage))):
        return f"it holds files that are in no commit: {join_first(unsaved)}"
    return ""


def _remove_worktree(main: Git, top: str) -> None:
    try:
        main.run("worktree", "remove", "--force", top)
    except GitError:
        # The last hook of an agent that is ending can write its cache while git empties the folder.
        if os.path.exists(f"{top}/.git") or any(other == top for other, _ in main.worktrees()):
            raise
        shutil.rmtree(top)


def remove_landed(git: Git, cleanup: Cleanup, landed: str, *, dry_run: bool = False) -> Cleanup:
    """Removes a branch that is still at `cleanup.commit`, and its worktree. `landed` is a commit that has its work."""
    try:
        worktrees = list(Git(git.top).worktrees())
        tops = [top for top, _ in worktrees]
        top = next((top for top, branch in worktrees if branch == cleanup.branch), "")
        cleanup, main = cleanup._replace(worktree=top), Git(tops[0])
        reason = ""
        if operation := operation_on_branch(git, cleanup.branch):
            reason = f"it is in the middle of {operation}"
        elif top and os.path.exists(top):
            reason = _reason_to_keep(git, top, tops, landed)
        if not reason and main.commit(f"refs/heads/{cleanup.branch}") != cleanup.commit:
            reason = "it has newer commits"
        if reason or dry_run:
            return cleanup._replace(kept_because=reason)
        if top and os.path.isdir(root := os.path.normpath(f"{top}/{git.layout.prefix}")):
            LaunchFiles(Git(root)).stop()
        if top:
            _remove_worktree(main, top)
        main.run("branch", "--quiet", "-D", "--", cleanup.branch)
    except (GatedeckError, OSError) as error:
        return cleanup._replace(kept_because=one_line(str(error), 300))
    return cleanup


def _landed_branches(checkout: Checkout) -> Iterator[tuple[Cleanup, str]]:
    """Gives each branch whose work has landed, with the commit that has that work."""
    branches, merger = checkout.branches, Merger(checkout.git)
    for name, commit in branches.local.items():
        if branches.is_long_lived(name):
            continue
        for into in dict.fromkeys(filter(None, (branches.isolated_from(name), branches.default_name, DEVELOP))):
            landed = next((tip for tip in branches.target(into).commits if merger.has_landed(commit, tip)), "")
            if not landed:
                continue
            # A branch on which nothing is committed yet is in its target too, and its work is still to come.
            if not checkout.git.is_ancestor(commit, landed) or has_had_own_commits(checkout.git, f"refs/heads/{name}"):
                yield Cleanup(name, commit, into), landed
            break


def clean(
    workspace: Workspace, *, dry_run: bool = False, keep_this_one: bool = False, only: Collection[str] | None = None
) -> list[Cleanup]:
    """Work has landed if its target, here or on a remote, has had all of it: by a merge, a rebase or a squash.

    With `keep_this_one`, the workspace's own branch and worktree stay. `only` names the branches to look at.
    """
    require_merges(workspace.git)
    checkout = workspace.checkout()
    landed = [
        pair for pair in _landed_branches(checkout) if not keep_this_one or pair[0].branch != checkout.tree.branch
    ]
    landed = [pair for pair in landed if only is None or pair[0].branch in only]
    # The folder that this runs in may be one of those that go.
    git = Git(next(iter(root for root, _ in workspace.git.worktrees() if os.path.isdir(root))))
    return [remove_landed(git, cleanup, commit, dry_run=dry_run) for cleanup, commit in landed]
