"""All that an evaluation knows of the world. Each fact is read when first needed, and then kept."""

import hashlib
import os
import time
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.default_branch import DefaultBranch, Destination
from gatedeck.domain.git.tree import Tree
from gatedeck.domain.model.base_branch import BaseBranch
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Globs
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.records import Snapshot
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.system.cache import Cache, Memo
from gatedeck.domain.system.run_locks import running_stems
from gatedeck.domain.system.storage import Storage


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
        destination: Destination | None = None,
    ) -> None:
        self.storage, self.git, self.tree = storage, git, tree
        self.metadata, self.base_branch = metadata, base_branch
        self.default_branch = DefaultBranch(git, tree)
        # Set while `finish` merges.
        self.destination = destination
        self._other_branches: dict[str, DefaultBranch] = {}
        self.cache, self._staged = cache, staged
        self._memos: dict[str, Memo] = {}
        # The files and folders that were read past git, for whoever watches for changes.
        self.read_directly: set[str] = set()

    def memo(self, name: str) -> Memo:
        if name not in self._memos:
            self._memos[name] = Memo(self.cache, name)
        return self._memos[name]

    def arrivals(self, start: str, start_branch: str, into: Destination | None = None) -> frozenset[str]:
        """The paths that others changed, on the default branch or on the one that the work goes `into`."""
        arrived = self.default_branch.arrivals(start, start_branch)
        if into is None or into.branch in (self.default_branch.name, self.tree.branch):
            return arrived
        other = self._other_branches.setdefault(into.branch, DefaultBranch(self.git, self.tree, into.branch))
        later = other.arrivals(into.fork, into.branch)
        # What the work did there before it left is still its own.
        earlier = self.tree.between(start, into.fork) if later and start != into.fork else {}
        return arrived if earlier is None else arrived | (later - earlier.keys())

    @property
    def branch_point(self) -> str:
        """The commit where this branch left the default one, or else the last."""
        return self.default_branch.merge_base or self.tree.head

    def unlanded(self) -> Changes:
        return self.tree.changes_since(Snapshot(self.branch_point, {})) or {}

    def save(self) -> None:
        """Keep what was worked out, for the next look."""
        self.tree.save()
        for memo in self._memos.values():
            memo.save()

    def scope(self, paths: Globs = (), exclude_paths: Globs = ()) -> Scope:
        """Makes a scope. Without `paths`, it has every file but the metadata."""
        return Scope(self.metadata, paths, exclude_paths)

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
