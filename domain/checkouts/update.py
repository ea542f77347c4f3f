"""Moves a branch, and the checkout that has it, whole or not at all. It overwrites nothing of the user's."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gatedeck.domain.checkouts.own_code import Checkouts
from gatedeck.domain.checkouts.submodules import check_out_submodules, is_checked_out
from gatedeck.domain.errors import GitError, RefusedError
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.operations import operation_in_progress, operation_on_branch
from gatedeck.domain.git.reflog import FINISH_ACTION
from gatedeck.domain.model.changes import SUBMODULE
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.text import join_first, one_line

# Runs git, and puts the files that were set aside back if that fails, even if gatedeck has been killed meanwhile.
_RESTORE_ON_FAILURE = '"$@" || { [ ! -d "$0" ] || cp -pR "$0"/. .; exit 1; }'
_ONLY_FORWARD = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")


class BranchMovedError(RefusedError):
    """The branch is no longer at the commit that the merge was made for."""


def checkout_of(git: Git, branch: str) -> str:
    """Gives the workspace's folder in the worktree that has this branch; empty if none has."""
    prefix = git.layout.prefix
    tops = [top for top, there in Git(git.top).worktrees() if there == branch]
    if git.layout.common_dir in tops:
        raise RefusedError(f"git does not know the folder in which {branch} is checked out; run this command there")
    return next((os.path.normpath(f"{top}/{prefix}") for top in tops if os.path.exists(f"{top}/.git")), "")


def top_of(git: Git, root: str) -> str:
    """Gives the top of the worktree with this workspace folder, which may be missing on the branch that it has."""
    return os.path.normpath(os.path.join(root, *[".."] * git.layout.prefix.count("/")))


def refuse_if_busy(git: Git, branch: str) -> None:
    operation = operation_on_branch(git, branch)
    if not operation and (root := checkout_of(git, branch)):
        operation = operation_in_progress(Git(top_of(git, root)).layout.git_dir)
    if operation:
        raise RefusedError(f"{branch} is in the middle of {operation}; end that first")


class _Update:
    """Takes a checkout's files from one commit to another.

    Git refuses to write over an uncommitted file, even where the new commit has it too. So those are set aside first.
    """

    def __init__(self, git: Git, old: str, new: str) -> None:
        self._git, self._old = git, old
        rows = git.run("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
        found = re.findall(r":(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0", rows)
        self._blobs = {path: (before, after) for _, _, before, after, path in found}
        self._submodules = {path: before for _, mode, before, _, path in found if mode == SUBMODULE}
        self._saved = f"{git.layout.git_dir}/gatedeck/set-aside/{old}"
        self._restore()

    def _restore(self) -> None:
        """Puts back what is still set aside, where nobody has written anything new in its place."""
        for folder, _, names in os.walk(self._saved):
            for name in names:
                path = os.path.relpath(f"{folder}/{name}", self._saved)
                full = f"{self._git.root}/{path}"
                at_head = self._git.resolve(f"{self._old}:{path}")
                if not os.path.lexists(full) or self._git.hash_files([path]) == [at_head]:
                    os.makedirs(os.path.dirname(full), exist_ok=True)
                    shutil.copy2(f"{folder}/{name}", full)
        self._forget()

    def _forget(self) -> None:
        shutil.rmtree(os.path.dirname(self._saved), ignore_errors=True)

    def to_set_aside(self, copied: Mapping[str, str]) -> list[str]:
        """Raises if a file is in the way. `copied` has the blobs of drafts that the new commit has gone on from."""
        root = self._git.root
        files = [
            path for path in self._blobs if os.path.isfile(f"{root}/{path}") and not os.path.islink(f"{root}/{path}")
        ]
        now = dict(zip(files, self._git.hash_files(files), strict=True))
        edited = [path for path in files if now[path] != self._blobs[path][0]]
        if in_the_way := [path for path in edited if now[path] not in (self._blobs[path][1], copied.get(path))]:
            remedy = "commit it or move it away, and finish again"
            raise RefusedError(f"the merge would overwrite {join_first(in_the_way)} in {root}; {remedy}")
        if not edited:
            return []
        # Git itself keeps a file that is staged as the new commit has it.
        staged = self._git.run("diff-index", "--cached", "--name-only", "-z", "--no-renames", self._old).split("\0")
        return [path for path in edited if path not in staged]

    def _set_aside(self, paths: Sequence[str]) -> None:
        storage = Storage(self._git.root)
        tracked = [path for path in paths if self._blobs[path][0].strip("0")]
        at_head = {path: os.fsencode(self._git.run("cat-file", "--filters", f"{self._old}:{path}")) for path in tracked}
        for path in paths:
            shutil.copy2(storage.path(path), Storage(self._saved).prepare(path))
        for path in paths:
            if path in at_head:
                storage.write(path, at_head[path])
            else:
                storage.remove(path)

    def run(self, aside: Sequence[str], *words: str) -> str:
        """Runs the git command that makes the update. Gives its complaint, if it fails."""
        self._set_aside(aside)
        wrapper = ("sh", "-c", _RESTORE_ON_FAILURE, self._saved)
        try:
            self._git.start(*words, env={"GIT_REFLOG_ACTION": FINISH_ACTION}, wrapper=wrapper)()
        except GitError as error:
            return one_line(str(error), 400)
        return ""

    def undo(self, new: str) -> None:
        # Git writes the files before it moves the branch.
        if self._git.query("diff-index", "--cached", "--quiet", self._old) is None:
            self._git.query("read-tree", "-m", "-u", new, self._old)
        self._restore()

    def end(self) -> None:
        """Brings along each submodule that was at the old commit's, as it would otherwise look like an edit."""
        self._forget()
        root = self._git.root
        with suppress(GitError):
            behind = [
                path
                for path, before in self._submodules.items()
                if not before.strip("0")
                or (is_checked_out(f"{root}/{path}") and Git(f"{root}/{path}").resolve("HEAD") == before)
            ]
            if behind:
                check_out_submodules(root, Checkouts(self._git).others, only=behind)


def _tip(git: Git, branch: str) -> str:
    return git.run("rev-parse", "--verify", f"refs/heads/{branch}").strip()


def _swap(git: Git, branch: str, old: str, new: str, last_step: str) -> None:
    """Sets the branch to `new` if it is at `old`. With `abort`, it only tries that."""
    steps = f"start\nupdate refs/heads/{branch} {new} {old}\nprepare\n{last_step}\n"
    try:
        git.run("update-ref", "-m", FINISH_ACTION, "--stdin", stdin=os.fsencode(steps))
    except GitError as error:
        if _tip(git, branch) not in (old, new):
            raise BranchMovedError(f"{branch} keeps moving, so nothing is merged; finish again") from None
        raise RefusedError(f"{branch} could not move: {one_line(str(error), 400)}") from None


def refuse_if_in_the_way(git: Git, branch: str, old: str, new: str, copied: Mapping[str, str]) -> None:
    if root := checkout_of(git, branch):
        _Update(Git(top_of(git, root)), old, new).to_set_aside(copied)


def move_branch(git: Git, branch: str, old: str, new: str, copied: Mapping[str, str] = {}) -> None:
    """Moves a branch forward from `old`. It returns only if the branch then has `new`."""
    refuse_if_busy(git, branch)
    root, complaint = checkout_of(git, branch), "a hook or a setting of git's took it back"
    if not root:
        _swap(git, branch, old, new, "commit")
        if not git.is_ancestor(new, f"refs/heads/{branch}") and _tip(git, branch) != new:
            raise RefusedError(f"{branch} did not move: {complaint}")
        return
    there = Git(top_of(git, root), f"branch.{branch}.mergeOptions=", "submodule.recurse=false", "pull.twohead=ort")
    _swap(there, branch, old, new, "abort")
    update = _Update(there, old, new)
    aside = update.to_set_aside(copied)
    if there.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split() != [old, f"refs/heads/{branch}"]:
        raise BranchMovedError(f"{branch} keeps moving, so nothing is merged; finish again")
    # One process moves the files and the branch, so that a kill of gatedeck cannot come between them.
    complaint = update.run(aside, "merge", *_ONLY_FORWARD, new) or complaint
    tip = _tip(there, branch)
    if tip == new or there.is_ancestor(new, tip):
        update.end()
        return
    if tip == old:
        update.undo(new)
    raise RefusedError(f"{branch} did not move, in {there.root}: {complaint}")


def switch_branch(git: Git, branch: str) -> None:
    """Checks out another branch. Uncommitted files that it has too are no obstacle."""
    top = Git(git.top, "submodule.recurse=false")
    old, new = top.commit("HEAD"), _tip(top, branch)
    update = _Update(top, old, new)
    complaint = update.run(update.to_set_aside({}), "switch", "--quiet", "--no-guess", "--no-overwrite-ignore", branch)
    # A hook that fails after the switch gives its status to git.
    if top.run("branch", "--show-current").strip() != branch:
        update.undo(new)
        raise RefusedError(complaint)
    update.end()
