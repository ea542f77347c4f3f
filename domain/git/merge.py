"""Merges and commits in git's object store. No branch moves, and no index or working file is touched."""

import os
import re
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gatedeck.domain.errors import GitError
from gatedeck.domain.git.client import Git, path_lines

OLDEST_GIT_FOR_MERGES = (2, 38)
# A commit that is only for a trial needs no identity of the user's.
_TRIAL_IDENTITY = {f"GIT_{role}_{field}": "gatedeck" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
# How many commits are tried as the one that squashed a branch.
_MOST_SQUASHES_TRIED = 50


class Merged(NamedTuple):
    """The tree of a merge. It means nothing if there are conflicts."""

    tree: str
    conflicts: Sequence[str]


def can_merge(git: Git) -> bool:
    version = re.findall(r"\d+", git.run("--version"))[:2]
    return tuple(map(int, version)) >= OLDEST_GIT_FOR_MERGES


def require_merges(git: Git) -> None:
    if not can_merge(git):
        raise GitError("this needs git 2.38 or later, which can merge without a checkout; upgrade git")


class Merger:
    """Its paths start at the top of the checkout."""

    def __init__(self, git: Git, *, is_trial: bool = True, env: Mapping[str, str] = {}) -> None:
        """The commits of a trial are not signed, and do not bear the user's name."""
        self._git, self._is_trial = Git(git.top), is_trial
        self._env = {**env, **_TRIAL_IDENTITY} if is_trial else dict(env)

    def _run(self, *words: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        return self._git.run(*words, stdin=stdin, env={**self._env, **env}).removesuffix("\n")

    def tree_of(self, commit: str) -> str:
        return self._run("rev-parse", f"{commit}^{{tree}}")

    def changed_paths(self, old: str, new: str) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        return self._run("diff-tree", *options, old, new).split("\0")[:-1]

    def merge(self, ours: str, theirs: str) -> Merged:
        words = ("merge-tree", "--write-tree", "--name-only", "-z", ours, theirs)
        output = self._git.start(*words, env=self._env, exit_codes=(0, 1))()
        # Only a merge that has failed is followed by messages.
        listed, has_failed, _ = output.partition("\0\0")
        tree, *conflicts = listed.removesuffix("\0").split("\0")
        if not tree:
            raise GitError("git merge-tree failed")
        if has_failed and not conflicts:
            return Merged(tree, ["a folder that was renamed"])
        return Merged(tree, conflicts)

    def commit(self, tree: str, parents: Sequence[str], message: str, author: Mapping[str, str] = {}) -> str:
        options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        if not self._is_trial and self._run("config", "--bool", "--default=false", "commit.gpgSign") == "true":
            options.append("-S")
        return self._run("commit-tree", *options, tree, stdin=os.fsencode(f"{message.rstrip()}\n"), env=author)

    def tree_with(self, start: str, entries: Mapping[str, str]) -> str:
        """Gives the tree of `start` with these entries. An empty entry removes its file."""
        with TemporaryDirectory(prefix="gatedeck-") as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self._run("read-tree", "--no-sparse-checkout", start, env=index)
            rows = "".join(f"{entry or '0 ' + '0' * len(start)}\t{path}\0" for path, entry in entries.items())
            self._run("update-index", "--no-split-index", "-z", "--index-info", stdin=os.fsencode(rows), env=index)
            return self._run("write-tree", env=index)

    def store(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Writes these contents as blobs, and gives their entries."""
        with TemporaryDirectory(prefix="gatedeck-") as scratch:
            names = [f"{scratch}/{number}" for number in range(len(files))]
            for name, content in zip(names, files.values(), strict=True):
                with open(name, "wb") as file:
                    file.write(content)
            blobs = self._run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=path_lines(names)).split()
        return {path: f"100644 {blob}" for path, blob in zip(files, blobs, strict=True)}

    def own_commits(self, branch: str, target: str, *options: str) -> list[str]:
        """Lists the commits that `branch` has and `target` lacks, oldest first."""
        return self._run("rev-list", "--reverse", "--topo-order", *options, branch, f"^{target}", "--").split()

    def message_of(self, commit: str) -> str:
        return self._run("log", "-1", "--format=%B", commit, "--")

    def subjects(self, branch: str, target: str) -> list[str]:
        return self._run("log", "--reverse", "--no-merges", "--format=%s", branch, f"^{target}", "--").splitlines()

    def rebase(self, branch: str, onto: str) -> str:
        """Copies the branch's commits onto another, and gives the last. Gives "" if one of them conflicts."""
        tip = onto
        for commit in self.own_commits(branch, onto, "--no-merges"):
            fields = self._run("log", "-1", "--format=%P%x00%an%x00%ae%x00%aI%x00%B", commit, "--").split("\0")
            parent, name, email, date, message = fields
            if parent == tip:
                tip = commit
                continue
            # With the commit's own parent, this stand-in for the tip makes a merge into a cherry-pick.
            tree = self.tree_of(tip)
            merged = self.merge(Merger(self._git).commit(tree, parent.split(), "A stand-in"), commit)
            if merged.conflicts:
                return ""
            if merged.tree != tree:
                author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
                tip = self.commit(merged.tree, [tip], message, author)
        return tip

    def adds_nothing(self, branch: str, target: str, except_under: tuple[str, ...] = ()) -> bool:
        """Whether merging the branch would change no file of the target, other than in these folders."""
        merged = self.merge(target, branch)
        return all(
            path.startswith(except_under) for path in (*merged.conflicts, *self.changed_paths(target, merged.tree))
        )

    def has_landed(self, branch: str, target: str) -> bool:
        """Whether the target has had all of the branch's work, by a merge, a rebase or a squash."""
        base = self._git.query("merge-base", branch, target)
        if not base:
            return False
        paths = self.changed_paths(base, branch)
        # Commits that undo each other add nothing, and yet the target has never had them.
        if not paths:
            return base == branch
        if self.adds_nothing(branch, target):
            return True
        # The target may have changed those lines again since.
        lines = [target, f"^{base}", "--", *paths]
        words = ("--literal-pathspecs", "rev-list", "--reverse", "--topo-order", "--stdin")
        commits = self._run(*words, stdin=os.fsencode("\n".join(lines) + "\n")).split()
        return any(self.adds_nothing(branch, commit) for commit in commits[:_MOST_SQUASHES_TRIED])
