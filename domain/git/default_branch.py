"""The default branch, and which of a tree's changes merely arrived from it."""

import os
from functools import cached_property, partial
from typing import NamedTuple

from gatedeck.domain.git.client import BRANCHES, Git
from gatedeck.domain.git.tree import Tree
from gatedeck.domain.model.records import Snapshot

_USUAL_NAMES = ("main", "master", "trunk", "develop")


class Destination(NamedTuple):
    """A branch that work is to be merged into, and the commit at which the work left it."""

    branch: str
    fork: str


class DefaultBranch:
    """With a `name`, another branch that work is to be merged into."""

    def __init__(self, git: Git, tree: Tree, name: str = "") -> None:
        self._git, self._tree, self._given = git, tree, name
        self._arrivals: dict[tuple[str, str], frozenset[str]] = {}

    @cached_property
    def _branches(self) -> dict[str, tuple[str, str]]:
        """Each local and `origin` branch, with its commit and any ref that it stands for."""
        rows = self._git.run(*BRANCHES)
        return {ref: (commit, target) for ref, commit, target in (row.split(" ") for row in rows.splitlines())}

    def _refs_named(self, name: str) -> list[str]:
        return [ref for ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}") if ref in self._branches]

    @cached_property
    def name(self) -> str:
        """Empty if nothing says which of several branches it is."""
        if self._given:
            return self._given
        declared = self._branches.get("refs/remotes/origin/HEAD", ("", ""))[1].removeprefix("refs/remotes/origin/")
        usual = next((name for name in _USUAL_NAMES if self._refs_named(name)), "")
        # A clone of a checkout takes whatever branch was out there for the default.
        if declared and not (usual and declared == self._tree.branch):
            return declared
        if usual:
            return usual
        local = [ref.removeprefix("refs/heads/") for ref in self._branches if ref.startswith("refs/heads/")]
        if len(local) < 2:
            return self._tree.branch
        configured = self._git.query("config", "init.defaultBranch") or ""
        return configured if configured in local else ""

    @property
    def is_checked_out(self) -> bool:
        return self._tree.branch == self.name and (bool(self.name) or not self._branches)

    @property
    def refs(self) -> list[str]:
        return self._refs_named(self.name)

    @property
    def commits(self) -> list[str]:
        return [self._branches[ref][0] for ref in self.refs]

    @cached_property
    def merge_base(self) -> str:
        """The newest commit of HEAD that the default branch has; on that branch, that `origin` has."""
        others = [self._branches[ref][0] for ref in self.refs if ref != f"refs/heads/{self._tree.branch}"]
        bases = [self._base_of(tip, others) if others else "" for tip in self._tips]
        is_newer = all(bases) and bases[1:] and self._git.is_ancestor(*bases)
        return bases[-1] if is_newer else bases[0]

    def _base_of(self, tip: str, commits: list[str]) -> str:
        ask = partial(self._git.query, "merge-base", tip, *commits)
        # A shallow clone can be deepened, which brings other ancestors to the same commits.
        if tip == "MERGE_HEAD" or os.path.exists(f"{self._git.layout.common_dir}/shallow"):
            return ask() or ""
        return self._tree.remembered(f"base {commits}", ask) or ""

    @cached_property
    def _tips(self) -> list[str]:
        """In the middle of a merge, the tree already holds what that brings."""
        return [self._tree.head, *(["MERGE_HEAD"] if os.path.exists(f"{self._git.layout.git_dir}/MERGE_HEAD") else [])]

    def contains(self, path: str) -> bool:
        return any(self._git.query("cat-file", "-e", f"{ref}:./{path}") is not None for ref in self.refs)

    def arrivals(self, start: str, start_branch: str) -> frozenset[str]:
        """Paths whose content is that of commits which others put on the default branch after `start`."""
        if (start == self._tree.head and not self._tips[1:]) or not start or self.merge_base in ("", start):
            return frozenset()
        if (start, start_branch) not in self._arrivals:
            from gatedeck.domain.git.reflog import History

            history = History(self._git, f"{start}..{self.merge_base}")
            commits, own = history.commits, set()
            if commits and self.is_checked_out:
                own = history.own_on_default_branch(self.name)
            elif commits:
                own = history.own_on_other_branch(self.name, self._tree.branch, start_branch)
            brought = {path for commit, (_, paths) in commits.items() if commit not in own for path in paths}
            touched = {path for commit in own & commits.keys() for path in commits[commit].paths}
            differing = self._tree.changes_since(Snapshot(self.merge_base, {})) or {}
            self._arrivals[start, start_branch] = frozenset(brought - touched - differing.keys())
        return self._arrivals[start, start_branch]
