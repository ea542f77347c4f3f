"""Tells the commits that this repository put on a branch from those that it fetched. Only the reflogs know."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gatedeck.domain.git.branches import TargetBranch
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.changes import Changes, entry

# What `finish` has git write in the reflog of the branch that it moves.
FINISH_ACTION = "gatedeck finish"
# How a reflog describes a commit that was made in this checkout.
_MADE_HERE = r"(commit|cherry-pick|revert|am)\b|[^:]*(\((pick|continue|squash|fixup|reword|edit)\)|: Merge made by)"
_PUSH = "update by push"
_LATEST_COMMITS = 200
_RAW_OPTIONS = ("-z", "--raw", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=none", "-c", "--root")
_RAW_LINE = r"(:+)([^\0]*)\0([^\0]*)\0"


class Commit(NamedTuple):
    """For a merge, `changes` has only the files that are as in none of its parents."""

    parents: list[str]
    changes: Changes


def _reflog(git: Git, ref: str) -> list[tuple[str, str]]:
    """Gives each commit that a ref has pointed to, with the reason, oldest first."""
    log = git.run("log", "--walk-reflogs", "--ignore-missing", "--format=%H %gs", "--end-of-options", ref, "--")
    rows = (row.partition(" ") for row in reversed(log.split("\n")))
    return [(commit, action) for commit, _, action in rows if commit]


def made_on(git: Git, ref: str) -> set[str]:
    return {commit for commit, action in _reflog(git, ref) if re.match(_MADE_HERE, action)}


def has_had_own_commits(git: Git, ref: str) -> bool:
    return any(re.match(_MADE_HERE, action) or action.startswith(FINISH_ACTION) for _, action in _reflog(git, ref))


def first_commit_of(git: Git, ref: str) -> str:
    """Gives the commit at which a branch was created, as far back as its reflog goes."""
    return next((commit for commit, _ in _reflog(git, ref)), "")


def pushes_from(git: Git, ref: str, remotes: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Gives the old and the new commit of each push of a branch's own commit to one of these remote refs."""
    # A rebase makes its commits on no branch, and then moves the branch to the last of them.
    rebased = {commit for commit, action in _reflog(git, ref) if "(finish)" in action}
    own = made_on(git, ref) | (rebased & made_on(git, "HEAD"))
    for remote in remotes:
        old = ""
        for commit, action in _reflog(git, remote):
            if commit in own and action.startswith(_PUSH):
                # A clone does not log the commit at which a remote ref began.
                yield old or first_commit_of(git, ref), commit
            old = commit


def _raw_changes(raw: str) -> Iterator[tuple[str, tuple[str, str]]]:
    for colons, fields, path in re.findall(_RAW_LINE, raw):
        sides, words = len(colons) + 1, fields.split()
        modes, blobs = words[:sides], words[sides : 2 * sides]
        yield path, (entry(modes[0], blobs[0]), entry(modes[-1], blobs[-1]))


def _versions(git: Git, revisions: Sequence[str], paths: Sequence[str], *more: str) -> dict[str, list[str]]:
    options = (*_RAW_OPTIONS, "--format=", "--full-history", *more)
    lines = [*revisions, "--", *(path for path in paths if "\n" not in path)]
    log = git.run("--literal-pathspecs", "log", *options, "--stdin", stdin=os.fsencode("\n".join(lines) + "\n"))
    versions: dict[str, list[str]] = {}
    for path, (_, after) in _raw_changes(log):
        versions.setdefault(path, []).append(after)
    return versions


def versions_since(git: Git, base: str, tip: str, paths: Sequence[str]) -> dict[str, list[str]]:
    """Gives the entries that these files were given by the commits between `base` and `tip`, newest first."""
    return _versions(git, [tip, f"^{base}"], paths)


def versions_committed_lately(git: Git, paths: Sequence[str]) -> dict[str, list[str]]:
    """Gives the entries that these files were given by this checkout's latest commits, on any branch."""
    commits = [commit for commit, action in _reflog(git, "HEAD") if re.match(_MADE_HERE, action)]
    if not commits:
        return {}
    return _versions(git, commits[-_LATEST_COMMITS:], paths, "--no-walk")


class NewCommits:
    """The commits that a branch gained between two of its tips, oldest first."""

    def __init__(self, git: Git, old: str, new: str) -> None:
        self._git, self._old = git, old
        options = (*_RAW_OPTIONS, "--format=%x01%m %H %P")
        order = ("--reverse", "--topo-order", "--cherry-mark", "--right-only") if old else ("--reverse", "--topo-order")
        log = git.query("log", *options, *order, "--end-of-options", f"{old}...{new}" if old else new, "--") or ""
        self.commits: dict[str, Commit] = {}
        for block in f"\0{log}".split("\0\x01")[1:]:
            heading, _, raw = block.partition("\0")
            mark, commit, *parents = heading.split()
            # A commit that a rebase has only copied changes nothing anew.
            self.commits[commit] = Commit(parents, {} if mark == "=" else dict(_raw_changes(f"{raw}\0")))

    def _how_each_entered(self, ref: str) -> dict[str, str]:
        entered: dict[str, str] = {}
        for tip, action in _reflog(self._git, ref):
            unseen = [tip]
            while unseen:
                commit = unseen.pop()
                if commit in self.commits and commit not in entered:
                    entered[commit] = action
                    unseen += self.commits[commit].parents
        return entered

    def _fetched(self, remote: str) -> set[str]:
        """The remote's tip can be ahead of these commits, so git says which of them each of its moves brought."""
        fetched: set[str] = set()
        seen: set[str] = set()
        for tip, action in self._moves_since_old_tip(remote):
            listed = self._git.query("rev-list", tip, *([f"^{self._old}"] if self._old else []), "--") or ""
            brought = set(listed.split()) - seen
            seen |= brought
            if not action.startswith(_PUSH):
                fetched |= brought
        return fetched

    def _moves_since_old_tip(self, remote: str) -> list[tuple[str, str]]:
        """Gives the last move of each series of pushes or of fetches, leaving out those that the old tip has."""
        newer = set(
            (self._git.query("rev-list", remote, *([f"^{self._old}"] if self._old else []), "--") or "").split()
        )
        moves = [(tip, action) for tip, action in _reflog(self._git, remote) if tip in newer]
        series = groupby(moves, key=lambda move: move[1].startswith(_PUSH))
        return [list(group)[-1] for _, group in series]

    def _from_before_the_clone(self) -> set[str]:
        oldest = first_commit_of(self._git, "HEAD")
        if not (oldest and self._old):
            return set()
        return set((self._git.query("rev-list", oldest, f"^{self._old}", "--") or "").split())

    def own(self, target: TargetBranch) -> set[str]:
        """Gives the commits that are this checkout's doing, and that `finish` has not judged."""
        fetched = {commit for remote in target.remotes for commit in self._fetched(remote)}
        if fetched:
            # A clone did not see these arrive, so it cannot tell whose they are.
            fetched -= self._from_before_the_clone()
        entered = self._how_each_entered(f"refs/heads/{target.name}")
        finished = {commit for commit, action in entered.items() if action.startswith(FINISH_ACTION)}
        own = self.commits.keys() - fetched - finished
        # While the branch is not checked out here, other worktrees move it too.
        return own if target.is_checked_out else own & made_on(self._git, "HEAD")
