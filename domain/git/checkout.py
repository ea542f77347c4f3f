"""All that an evaluation knows of the world. Each fact is read when first needed, and then kept."""

import hashlib
import os
import re
import time
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.absence import Absence
from gatedeck.domain.git.branches import DEVELOP, ISOLATED_FOR, Branches, TargetBranch
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.config import case_setting
from gatedeck.domain.git.links import behind_links
from gatedeck.domain.git.operations import branch_being_rebased
from gatedeck.domain.git.status import scan
from gatedeck.domain.git.tree import Tree
from gatedeck.domain.model.base_branch import BaseBranch
from gatedeck.domain.model.definitions import Globs
from gatedeck.domain.model.metadata import Metadata, OwnedPaths
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.patterns import folder_glob, with_submodules
from gatedeck.domain.model.records import APPROVAL, BASELINE, CLOSING, COMPLETION, GRANT, REPLY, REVIEW
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.system.cache import Cache, Memo
from gatedeck.domain.system.run_locks import running_stems
from gatedeck.domain.system.storage import Storage

_LASTING_RECORD = rf"(?m)\.(?:{COMPLETION}|{CLOSING}|{APPROVAL}|{BASELINE}|{GRANT}|{REVIEW}|{REPLY})\.\w+\.(\w+)\.json$"
_MOST_REMEMBERED_COMMITS = 6


class PathContent(NamedTuple):
    """What lies at a path. `content` is None for a folder."""

    content: bytes | None
    empty_folder: bool = False


class Checkout:
    def __init__(
        self,
        storage: Storage,
        git: Git,
        cache: Cache,
        tree: Tree,
        metadata: Metadata,
        *,
        staged: bool = False,
        base_branch: BaseBranch | None = None,
    ) -> None:
        self.storage, self.git, self.cache, self.tree, self.metadata = storage, git, cache, tree, metadata
        self.branches = Branches(git, tree)
        # Set for `verify`.
        self.base_branch = base_branch
        # The branch that the work goes into, if that is not the default one. The workspace sets it.
        self.target_name = ""
        self.ignores_case = case_setting(git)
        self._staged = staged
        self._memos: dict[str, Memo] = {}
        self._records: dict[str, frozenset[str]] = {}
        # The files and folders that were read past git, for whoever watches for changes.
        self.read_directly: set[str] = set()

    def memo(self, name: str) -> Memo:
        if name not in self._memos:
            self._memos[name] = Memo(self.cache, name)
        return self._memos[name]

    @cached_property
    def default_branch(self) -> TargetBranch:
        if self.base_branch:
            return TargetBranch(self.base_branch.name, self.base_branch.commit, {}, is_checked_out=False)
        default = self.branches.target(self.branches.default_name)
        # Some teams merge their work into `develop`, and only releases into the default branch.
        develop = self.branches.target(DEVELOP)
        if default.is_checked_out or not develop.remotes:
            return default
        if develop.is_checked_out or self.merge_bases([*default.commits, *develop.commits]) != self.merge_bases(
            default.commits
        ):
            return develop
        return default

    @property
    def isolated_work(self) -> str:
        """The id of the work that `isolate` made this branch for; empty if it did not make it here."""
        return self.branches.setting(self.tree.branch, ISOLATED_FOR)

    @cached_property
    def target(self) -> TargetBranch:
        """The branch that the work in this checkout goes into."""
        if self.base_branch:
            return self.default_branch._replace(tip=self.base_branch.tip)
        if not self.target_name:
            return self.default_branch
        named = self.branches.target(self.target_name)
        return named if named.commits else self.default_branch

    @cached_property
    def is_merging(self) -> bool:
        return os.path.exists(f"{self.git.layout.git_dir}/MERGE_HEAD")

    @cached_property
    def branch_being_rebased(self) -> str:
        return branch_being_rebased(self.git.layout.git_dir)

    def merge_bases(self, commits: Sequence[str]) -> list[str]:
        """Gives the newest commits that HEAD shares with these. During a merge, HEAD includes what is being merged."""
        if not commits or not self.tree.head:
            return []

        def ask(*words: str) -> list[str]:
            return (self.git.query("merge-base", *words) or "").split()

        if self.is_merging:
            found = [*ask("--all", self.tree.head, *commits), *ask("--all", "MERGE_HEAD", *commits)]
            return ask("--independent", *found) if found else []
        if self.tree.head in commits:
            return [self.tree.head]
        # A shallow clone can be deepened, which gives the same commits other ancestors.
        if os.path.exists(f"{self.git.layout.common_dir}/shallow"):
            return ask("--all", self.tree.head, *commits)
        known = self.tree.remembered(f"bases {commits}", lambda: ask("--all", self.tree.head, *commits))
        return known or ask("--all", self.tree.head, *commits)

    def records_in(self, commit: str) -> frozenset[str]:
        """Gives the ids of the records that a commit has, of the kinds for which that matters."""
        if commit not in self._records:
            memo = self.memo("committed-records")
            ids = memo.get(commit)
            if ids is None:
                listed = self.git.query("ls-tree", "--name-only", commit, "--", f"{LEDGER}/") if commit else ""
                ids = re.findall(_LASTING_RECORD, listed or "")
                if listed is not None:
                    memo.keep_last(_MOST_REMEMBERED_COMMITS)
                    memo.put(commit, ids)
            self._records[commit] = frozenset(ids)
        return self._records[commit]

    def is_on_default_branch(self, path: str) -> bool:
        commits = self.default_branch.commits
        return any(self.git.query("cat-file", "-e", f"{commit}:./{path}") is not None for commit in commits)

    @cached_property
    def _above(self) -> tuple[str, dict[str, Absence]]:
        prefix = self.git.layout.prefix
        if not prefix:
            return "", {}
        way_up, git = "../" * prefix.count("/"), Git(self.git.top)
        cache = Cache(self.storage, namespace="above-")
        tree = Tree(git, cache, scan(git, cache, staged=self._staged))
        # Other workspaces write their records as they go, and that must not make these results stale.
        records = Metadata([OwnedPaths(folder_names=(".mission/",))])
        scope = Scope(records, (), (folder_glob(prefix.removesuffix("/")),))
        found = tree.fingerprint(scope)
        tree.save()
        absent = {way_up + path: cause for path, cause in tree.absent_in(scope).items()}
        return found.digest if found.files else "", absent

    @property
    def content_above(self) -> str:
        """Digests the repository's files outside the workspace; empty if the workspace is the whole repository."""
        return self._above[0]

    @property
    def absent_above(self) -> dict[str, Absence]:
        """Those of the files outside the workspace that are not on disk."""
        return self._above[1]

    def save(self) -> None:
        """Keep what was worked out, for the next look."""
        self.tree.save()
        for memo in self._memos.values():
            memo.save()

    def scope(self, paths: Globs = (), exclude_paths: Globs = ()) -> Scope:
        """Makes a scope. Without `paths`, it has every file but the metadata."""
        return Scope(self.metadata, paths, exclude_paths)

    def gate_scope(self, paths: Globs, exclude_paths: Globs) -> Scope:
        """Makes a scope whose patterns reach into submodules and through symbolic links."""
        exclude_paths = with_submodules(exclude_paths, self.tree.submodules, only_whole=True)
        scope = self.scope(with_submodules(paths, self.tree.submodules), exclude_paths)
        if not (paths and self.tree.links):
            return scope
        return self.scope((*scope.paths, *behind_links(scope, self.tree)), exclude_paths)

    @cached_property
    def today(self) -> str:
        return time.strftime("%Y-%m-%d")

    @cached_property
    def running(self) -> frozenset[str]:
        return running_stems(self.storage)

    @cached_property
    def id(self) -> str:
        """Tells worktrees apart without putting anybody's folder names into git."""
        return digest(self.storage.root, os.stat(self.git.layout.git_dir).st_ino)[:12]

    def find(self, path: str, *, read: bool) -> PathContent | None:
        """Raises GatedeckError for a link out of the workspace, and for an unreadable file."""
        if self._staged and not self.git.is_ignored(path):
            if blob := self.tree.entry(path).partition(" ")[2]:
                return PathContent(os.fsencode(self.git.run("cat-file", "blob", blob)) if read else b"")
            return PathContent(None) if self.git.query("ls-files", "--", f":(literal){path}/") else None
        self.read_directly.add(path)
        if not os.path.exists(self.storage.path(path)):
            return None
        real = self.storage.contained(path)
        try:
            if os.path.isdir(real):
                return PathContent(None, empty_folder=not os.listdir(real))
            return PathContent(self.storage.read(path) if read and os.path.isfile(real) else b"")
        except OSError as error:
            raise GatedeckError(f"cannot read {path}: {error.strerror}") from None

    def secret_digest(self, path: str) -> str:
        """Of a git-ignored file. It must never be written outside `.mission/local/`."""
        self.read_directly.add(path)
        full = self.storage.path(path)
        try:
            if not os.path.isfile(full):
                return digest(os.readlink(full))
            with open(full, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            return str(error.strerror)
