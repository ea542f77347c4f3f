"""Which commits of the default branch are the work's own. Only the reflogs tell them from those of others."""

import re
from typing import NamedTuple

from gatedeck.domain.git.client import Git

# How a reflog describes a commit that was made in this repository, not fetched.
_MADE_HERE = r"(commit|cherry-pick|revert|am)\b|[^:]*(\((pick|continue|squash|fixup|reword|edit)\)|: Merge made by)"


class Commit(NamedTuple):
    parents: list[str]
    paths: list[str]


class History:
    """The commits of a range, with the paths that each changed."""

    def __init__(self, git: Git, revisions: str) -> None:
        self._git = git
        self._reflogs: dict[str, list[tuple[str, str]]] = {}
        options = ("-z", "--format=%x01%H %P", "--name-only", "--no-renames", "--relative", "--cc", "--end-of-options")
        self.commits: dict[str, Commit] = {}
        for block in ("\0" + (git.query("log", *options, revisions) or "")).split("\0\x01")[1:]:
            heading, _, paths = block.partition("\0")
            commit, *parents = heading.split()
            self.commits[commit] = Commit(parents, paths.removeprefix("\n").split("\0"))
        self._start = revisions.partition("..")[0]

    def _reflog(self, ref: str) -> list[tuple[str, str]]:
        """Where the ref pointed, and why; oldest first."""
        if ref not in self._reflogs:
            log = self._git.query("log", "--walk-reflogs", "--format=%H %gs", "--end-of-options", ref, "--") or ""
            rows = (row.partition(" ") for row in reversed(log.split("\n")))
            self._reflogs[ref] = [(commit, action) for commit, _, action in rows if commit]
        return self._reflogs[ref]

    def _made_on(self, ref: str) -> set[str]:
        return {commit for commit, action in self._reflog(ref) if re.match(_MADE_HERE, action)}

    def _older_than_log_of(self, ref: str) -> set[str]:
        oldest = next((commit for commit, _ in self._reflog(ref)), "HEAD")
        return set((self._git.query("rev-list", "--end-of-options", f"{self._start}..{oldest}") or "").split())

    def _how_each_entered(self, ref: str) -> dict[str, str]:
        entered: dict[str, str] = {}
        for tip, action in self._reflog(ref):
            unseen = [tip]
            while unseen:
                if (commit := unseen.pop()) in self.commits and commit not in entered:
                    entered[commit] = action
                    unseen += self.commits[commit].parents
        return entered

    def own_on_default_branch(self, default_branch: str) -> set[str]:
        """All but what was fetched. A fresh clone saw nothing arrive, so it excuses nothing."""
        entered = self._how_each_entered(f"refs/remotes/origin/{default_branch}")
        pushed = {commit for commit, action in entered.items() if action.startswith("update by push")}
        return pushed | self._made_on("HEAD") | self._older_than_log_of("HEAD")

    def own_on_other_branch(self, default_branch: str, branch: str, start_branch: str) -> set[str]:
        """What was made on the work's branches, or merged from them, before or after this one was cut."""
        here = f"refs/heads/{branch}" if branch else "HEAD"
        inherited = self._older_than_log_of(here)
        merged = tuple(f"merge {name}:" for name in (branch, start_branch) if name not in ("", default_branch))
        own = self._made_on(here)
        if start_branch not in ("", branch):
            own |= inherited & self._made_on(f"refs/heads/{start_branch}")
        for commit, action in self._how_each_entered(f"refs/heads/{default_branch}").items():
            from_here = (
                start_branch == default_branch and commit in inherited and re.match(r"merge (?!origin/)", action)
            )
            if from_here or action.startswith(merged):
                own.add(commit)
        return own
