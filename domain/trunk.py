"""The default branch, and which of a tree's changes merely arrived from it."""

import re
from functools import cached_property

from .git import Git
from .tree import Snapshot, Tree

_USUAL_NAMES = ("main", "master", "trunk")
# How a reflog describes a commit that was made in this repository, not fetched.
_MADE_HERE = r"(commit|cherry-pick|revert|am)\b|[^:]*(\((pick|continue|squash|fixup|reword|edit)\)|: Merge made by)"


class Trunk:
    def __init__(self, git: Git, tree: Tree) -> None:
        self._git, self._tree = git, tree
        self._arrivals: dict[tuple[str, str], frozenset[str]] = {}

    @cached_property
    def _branches(self) -> dict[str, str]:
        """Each local and `origin` branch, with the ref that it stands for."""
        rows = self._git.run("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin")
        return {ref: target for ref, _, target in (row.partition(" ") for row in rows.splitlines())}

    def _refs_named(self, name: str) -> list[str]:
        return [ref for ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}") if ref in self._branches]

    @cached_property
    def name(self) -> str:
        declared = self._branches.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
        usual = next((name for name in _USUAL_NAMES if self._refs_named(name)), "")
        # A clone of a checkout takes whatever branch was out there for the default.
        if declared and not (usual and declared == self._tree.branch):
            return declared
        return usual or self._tree.branch

    @property
    def is_checked_out(self) -> bool:
        return self._tree.branch == self.name

    @property
    def refs(self) -> list[str]:
        return self._refs_named(self.name)

    @cached_property
    def merge_base(self) -> str:
        """The newest commit of HEAD that the default branch has; on that branch, that `origin` has."""
        others = [ref for ref in self.refs if ref != f"refs/heads/{self._tree.branch}"]
        return (others and self._git.ask("merge-base", "HEAD", *others)) or ""

    def holds(self, path: str) -> bool:
        return any(self._git.ask("cat-file", "-e", f"{ref}:./{path}") is not None for ref in self.refs)

    def arrivals(self, start: str, start_branch: str) -> frozenset[str]:
        """Paths whose content is that of commits which others put on the default branch after `start`."""
        if start == self._tree.head or not start or self.merge_base in ("", start):
            return frozenset()
        if (start, start_branch) not in self._arrivals:
            commits = self._paths_by_commit(f"{start}..{self.merge_base}")
            own = self._own_commits(start, start_branch) if commits else set()
            brought = {path for commit, paths in commits.items() if commit not in own for path in paths}
            touched = {path for commit in own for path in commits.get(commit, ())}
            differing = self._tree.changes_since(Snapshot(self.merge_base, {})) or {}
            self._arrivals[start, start_branch] = frozenset(brought - touched - differing.keys())
        return self._arrivals[start, start_branch]

    def _paths_by_commit(self, revisions: str) -> dict[str, list[str]]:
        options = ("-z", "--format=%x01%H", "--name-only", "--no-renames", "--relative", "--cc", "--end-of-options")
        commits = {}
        for block in ("\0" + (self._git.ask("log", *options, revisions) or "")).split("\0\x01")[1:]:
            commit, _, paths = block.partition("\0")
            commits[commit] = paths.removeprefix("\n").split("\0")
        return commits

    def _own_commits(self, start: str, start_branch: str) -> set[str]:
        """The work's own commits, which stay its own when they reach the default branch.

        Only the reflog tells them from the commits of others. On the default branch, whatever is older
        than the reflog is taken for the work's own, so that a fresh clone excuses nothing.
        """
        here = self._tree.branch
        made, oldest = self._reflog("HEAD" if self.is_checked_out or not here else f"refs/heads/{here}")
        inherited = set((self._git.ask("rev-list", "--end-of-options", f"{start}..{oldest}") or "").split())
        if self.is_checked_out:
            return made | inherited
        if start_branch and start_branch != here:
            return made | (inherited & self._reflog(f"refs/heads/{start_branch}")[0])
        return made

    def _reflog(self, ref: str) -> tuple[set[str], str]:
        """The commits that were made on a ref here, and the oldest commit that its log knows."""
        log = self._git.ask("log", "--walk-reflogs", "--format=%H %gs", "--end-of-options", ref, "--") or ""
        rows = [row.partition(" ") for row in log.split("\n") if row]
        made = {commit for commit, _, action in rows if re.match(_MADE_HERE, action)}
        return made, rows[-1][0] if rows else self._tree.head
