"""Reads the content of a tree: the fingerprints of its scopes, and what changed since an earlier snapshot."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.absence import Absence
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.sparse import SparseFiles
from gatedeck.domain.git.status import Scan
from gatedeck.domain.model.changes import SUBMODULE, Change, Changes, entry
from gatedeck.domain.model.paths import OWN_FOLDERS
from gatedeck.domain.model.records import Snapshot
from gatedeck.domain.model.scope import Listing, Scope, Total
from gatedeck.domain.system.cache import Cache, Memo

_MOST_CACHED_PATHS = 2000
T = TypeVar("T")


class Fingerprint(NamedTuple):
    files: int
    digest: str


class _Step:
    """Applies the changes between two trees to an answer about the first, which gives the answer for the second."""

    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self._removed = Listing({path: old for path, (old, _) in changes.items() if old})
        self._added = Listing({path: new for path, (_, new) in changes.items() if new})

    def total(self, scope: Scope, before: Total) -> Total:
        if not self.changes:
            return before
        removed, added = scope.total(self._removed), scope.total(self._added)
        return before[0] - removed[0] + added[0], before[1] - removed[1] + added[1]

    def files(self, keeps: Callable[[str], bool], before: Mapping[str, str]) -> dict[str, str]:
        after = {**before, **{path: new for path, (_, new) in self.changes.items() if keeps(path)}}
        return {path: after[path] for path in sorted(after) if after[path]}


def _ignored(scan: Scan) -> list[str]:
    return [*scan.ignored, *(f"{folder}/{path}" for folder, inner in scan.inner.items() for path in _ignored(inner))]


class Tree:
    def __init__(self, git: Git, cache: Cache, scan: Scan) -> None:
        self.head, self.branch, self.dirty = scan.head, scan.branch, scan.dirty
        self.ignored, self.unstaged, self.unmerged = scan.ignored, scan.unstaged, scan.unmerged
        self.links, self.submodules, self.absent = scan.links, sorted(scan.submodules), scan.absent
        self.sparse = SparseFiles(git, cache, scan.sparse)
        self._git, self._cache, self._scan = git, cache, scan
        # Answers that depend only on commits stay valid until HEAD moves.
        self._memo = Memo(cache, "head", git.layout.prefix)
        self._earlier = {} if self._memo.get("commit") == self.head else self._memo.take_all()
        if self._memo.get("commit") is None:
            self._memo.put("commit", self.head)
        self._fingerprints: dict[str, Fingerprint] = {}
        self._diffs: dict[str, Changes | None] = {}
        self._absent: dict[str, dict[str, Absence]] = {}

    def _listed(self, commit: str) -> dict[str, str]:
        if not commit:
            return {}
        rows = self._git.run("ls-tree", "-r", "-z", commit)
        found = re.findall(r"(\d+ )\w+ (\w+)\t([^\0]*)\0", rows)
        return {path: mode + blob for mode, blob, path in found if not path.startswith(OWN_FOLDERS)}

    @cached_property
    def _committed(self) -> Listing:
        # A runner or a dashboard evaluates the same commit many times.
        head, listing = self._cache.last_listing
        if head != self.head:
            listing = Listing(self._listed(self.head))
            self._cache.last_listing = (self.head, listing)
        return listing

    @cached_property
    def _uncommitted(self) -> _Step:
        return _Step(self.dirty)

    @cached_property
    def _since_earlier_head(self) -> _Step | None:
        """The changes since the commit that the earlier answers are about.

        They save listing every file after a commit.
        """
        if "commit" not in self._earlier:
            return None
        changes = self._commits_since(self._earlier["commit"])
        return None if changes is None else _Step(changes)

    def remembered(self, key: str, work_out: Callable[[], T]) -> T:
        """Gives an answer that depends on HEAD alone, from the cache if it is there."""
        known: T | None = self._memo.get(key)
        if known is None:
            failed_before = self._git.failed_queries
            known = work_out()
            if self._git.failed_queries == failed_before:
                self._memo.put(key, known)
        return known

    def _committed_total(self, scope: Scope) -> Total:
        if known := self._memo.get(scope.key):
            return known[0], int(known[1], 16)
        earlier = self._earlier.get(scope.key)
        if earlier and self._since_earlier_head:
            files, weight = self._since_earlier_head.total(scope, (earlier[0], int(earlier[1], 16)))
        else:
            files, weight = scope.total(self._committed)
        self._memo.put(scope.key, (files, f"{weight:x}"))
        return files, weight

    def fingerprint(self, scope: Scope) -> Fingerprint:
        """Digests the paths, modes and contents in the scope. Committing them does not change the result."""
        if scope.key not in self._fingerprints:
            files, weight = self._uncommitted.total(scope, self._committed_total(scope))
            self._fingerprints[scope.key] = Fingerprint(files, hashlib.sha256(b"%x" % weight).hexdigest())
        return self._fingerprints[scope.key]

    def fingerprint_before(self, scope: Scope, changes: Changes) -> str:
        """Gives the digest that the scope's fingerprint had without these changes."""
        now = self._uncommitted.total(scope, self._committed_total(scope))
        undone = _Step({path: (new, old) for path, (old, new) in changes.items()})
        return hashlib.sha256(b"%x" % undone.total(scope, now)[1]).hexdigest()

    def _committed_files(
        self, key: str, keeps: Callable[[str], bool], find: Callable[[Listing], Iterable[str]]
    ) -> dict[str, str]:
        """Gives the committed files that `keeps` accepts.

        `find` must select the same paths from a listing, but faster.
        """
        found: dict[str, str] | None = self._memo.get(key)
        if found is None:
            if key in self._earlier and self._since_earlier_head:
                found = self._since_earlier_head.files(keeps, self._earlier[key])
            else:
                found = {path: self._committed.entries[path] for path in find(self._committed)}
            if len(found) <= _MOST_CACHED_PATHS:
                self._memo.put(key, found)
        return found

    def files(self, scope: Scope) -> dict[str, str]:
        """Gives each path in the scope with its entry, in order."""
        committed = self._committed_files(f"files {scope.key}", scope.__contains__, scope.select)
        return self._uncommitted.files(scope.__contains__, committed)

    def named(self, names: tuple[str, ...]) -> list[str]:
        """Finds the files at any depth that have one of these lower-case names, including git-ignored ones."""

        def is_named(path: str) -> bool:
            return path.lower().endswith(names) and path.rpartition("/")[2].lower() in names

        found = self._committed_files(f"named {names}", is_named, lambda listing: filter(is_named, listing.entries))
        found = self._uncommitted.files(is_named, found)
        return sorted({*found, *(path for path in filter(is_named, self.ignored) if path not in self.dirty)})

    def containing(self, text: str) -> list[str]:
        """Gives the paths that have this text in them, without those that git ignores."""

        def has_text(path: str) -> bool:
            return text in path

        found = self._committed_files(f"containing {text}", has_text, lambda listing: filter(has_text, listing.entries))
        return list(self._uncommitted.files(has_text, found))

    def entry(self, path: str) -> str:
        if path in self.dirty:
            return self.dirty[path][1]
        found = self._committed_files(f"entry {path}", path.__eq__, lambda listing: listing.entries.keys() & {path})
        return found.get(path, "")

    def entries(self, paths: Collection[str]) -> dict[str, str]:
        """Gives the entry of each path, which is empty where there is no file."""
        wanted = {path for path in paths if path not in self.dirty}
        committed: dict[str, str] = {}
        if wanted:
            key = f"entries {digest(sorted(wanted))[:24]}"
            committed = self._committed_files(key, wanted.__contains__, lambda listing: listing.entries.keys() & wanted)
        return {path: self.dirty[path][1] if path in self.dirty else committed.get(path, "") for path in paths}

    def absent_in(self, scope: Scope) -> dict[str, Absence]:
        if scope.key not in self._absent:
            self._absent[scope.key] = {path: cause for path, cause in self.absent.items() if path in scope}
        return self._absent[scope.key]

    def link_target(self, path: str) -> str:
        """Gives the text of a symbolic link; empty if this clone lacks it."""
        if path not in self.unstaged:
            with suppress(OSError):
                return os.readlink(f"{self._git.root}/{path}")
        blob = self.entry(path).partition(" ")[2]
        return self.remembered(f"link {blob}", lambda: self._git.query("cat-file", "blob", blob)) or ""

    @cached_property
    def _inner(self) -> dict[str, "Tree"]:
        return {
            path: Tree(Git(f"{self._git.root}/{path}"), self._cache.part(path), found)
            for path, found in self._scan.inner.items()
        }

    def ignored_at_any_depth(self) -> list[str]:
        """Gives `ignored`, with what the submodules ignore."""
        return _ignored(self._scan)

    def changes_inside(self, path: str, change: Change) -> Changes:
        """Gives the changed files for which a submodule's change stands, committed there or not.

        A submodule stands for itself where they cannot be known. So does any other path.
        """
        if path not in self._scan.inner or not all(side.startswith(SUBMODULE) for side in change if side):
            return {path: change}
        tree = self._inner[path]
        old, new = (side.partition(" ")[2] for side in change)
        if change[1] == self._scan.inner[path].as_submodule:
            changes = tree.changes_since(Snapshot(old, {}))
        else:
            changes = tree.between(old, new)
        if not changes:
            return {path: change}
        files: Changes = {}
        for name, pair in changes.items():
            files |= tree.changes_inside(name, pair)
        return {f"{path}/{name}": pair for name, pair in files.items()}

    def snapshot(self, scope: Scope | None = None) -> Snapshot:
        dirty = {path: pair for path, pair in self.dirty.items() if scope is None or path in scope}
        return Snapshot(self.head, dirty)

    def changes_since(self, then: Snapshot) -> Changes | None:
        """Gives each changed path's entry then and now, or None if this repository lacks the snapshot's commit."""
        committed = self._commits_since(then.head)
        if committed is None:
            return None
        changes = dict(committed)
        for path, (at_head, before) in then.dirty.items():
            changes[path] = (before, committed[path][1] if path in committed else at_head)
        for path, (at_head, after) in self.dirty.items():
            changes[path] = (changes[path][0] if path in changes else at_head, after)
        return {path: changes[path] for path in sorted(changes) if changes[path][0] != changes[path][1]}

    def _commits_since(self, commit: str) -> Changes | None:
        if commit == self.head:
            return {}
        if commit not in self._diffs:
            known: Any = self._memo.get(f"diff {commit}")
            if known is None:
                known = self.between(commit, self.head)
                if known is not None and len(known) <= _MOST_CACHED_PATHS:
                    self._memo.put(f"diff {commit}", known)
            self._diffs[commit] = known and {path: (old, new) for path, (old, new) in known.items()}
        return self._diffs[commit]

    def between(self, old: str, new: str) -> Changes | None:
        """Gives the changes between two commits, or None if this repository lacks one. "" stands for the empty tree."""
        try:
            if not old:
                return {path: ("", found) for path, found in self._listed(new).items()}
            if not new:
                return {path: (found, "") for path, found in self._listed(old).items()}
            options = ("-r", "-z", "--relative", "--no-renames", "--ignore-submodules=none", "--end-of-options")
            rows = self._git.run("diff-tree", *options, old, new)
        except GitError:
            return None
        return {
            path: (entry(old_mode, old_blob), entry(new_mode, new_blob))
            for old_mode, new_mode, old_blob, new_blob, path in re.findall(
                r":(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0", rows
            )
            if not path.startswith(OWN_FOLDERS)
        }

    def save(self) -> None:
        self._memo.save()
