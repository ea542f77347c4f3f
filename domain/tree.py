"""The content of a tree: fingerprints of its scopes, and what changed since an earlier snapshot."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from .cache import Cache, Memo
from .errors import GitError
from .git import Git
from .scan import OWN_FOLDERS, Changes, Scan, entry
from .selection import Listing, Scope

_LARGEST_CACHED_DIFF = 2000
T = TypeVar("T")


class Snapshot(NamedTuple):
    """A past tree, small enough for a record: a commit, and the paths that differed from it."""

    head: str
    dirty: Mapping[str, Sequence[str]]


class Fingerprint(NamedTuple):
    files: int
    digest: str


class Tree:
    def __init__(self, git: Git, cache: Cache, scan: Scan) -> None:
        self.head, self.branch, self.dirty, self.ignored, self.unstaged = scan
        self._git, self._cache = git, cache
        # All that is worked out from commits alone holds for as long as HEAD stays.
        self._memo = Memo(cache, "head", f"{self.head} {git.layout.prefix}")
        self._fingerprints: dict[str, Fingerprint] = {}
        self._diffs: dict[str, Changes | None] = {}

    def _listed(self, commit: str) -> dict[str, str]:
        rows = self._git.run("ls-tree", "-r", "-z", commit) if commit else ""
        found = re.findall(r"(\d+ )\w+ (\w+)\t([^\0]*)\0", rows)
        return {path: mode + blob for mode, blob, path in found if not path.startswith(OWN_FOLDERS)}

    @cached_property
    def _committed(self) -> Listing:
        # A runner or a dashboard looks many times at one commit.
        head, listing = self._cache.last_listing
        if head != self.head:
            self._cache.last_listing = head, listing = self.head, Listing(self._listed(self.head))
        return listing

    @cached_property
    def _replaced(self) -> Listing:
        return Listing({path: old for path, (old, _) in self.dirty.items() if old})

    @cached_property
    def _written(self) -> Listing:
        return Listing({path: new for path, (_, new) in self.dirty.items() if new})

    def remembered(self, key: str, work_out: Callable[[], T]) -> T:
        """An answer that depends on HEAD alone."""
        known: T | None = self._memo.get(key)
        if known is None:
            self._memo.put(key, known := work_out())
        return known

    def fingerprint(self, scope: Scope) -> Fingerprint:
        """Depends on the paths, modes and contents in the scope, and not on what is committed."""
        if scope.key not in self._fingerprints:
            if (known := self._memo.get(scope.key)) is None:
                files, weight = scope.total(self._committed)
                self._memo.put(scope.key, known := (files, f"{weight:x}"))
            files, weight = known[0], int(known[1], 16)
            if self.dirty:
                replaced, written = scope.total(self._replaced), scope.total(self._written)
                files, weight = files - replaced[0] + written[0], weight - replaced[1] + written[1]
            self._fingerprints[scope.key] = Fingerprint(files, hashlib.sha256(b"%x" % weight).hexdigest())
        return self._fingerprints[scope.key]

    def files(self, scope: Scope) -> dict[str, str]:
        """Each path in the scope with its entry, in order."""
        found = self._memo.get(f"files {scope.key}")
        if found is None:
            found = {path: self._committed.entries[path] for path in scope.select(self._committed)}
            if len(found) <= _LARGEST_CACHED_DIFF:
                self._memo.put(f"files {scope.key}", found)
        found = found | {path: new for path, (_, new) in self.dirty.items() if path in scope}
        return {path: found[path] for path in sorted(found) if found[path]}

    def named(self, names: tuple[str, ...]) -> list[str]:
        """Files at any depth with one of these lower-case names, be they git-ignored or not."""

        def among(paths: Iterable[str]) -> list[str]:
            return [path for path in paths if path.lower().endswith(names) and path.rpartition("/")[2].lower() in names]

        committed = self.remembered(f"named {names}", lambda: among(self._committed.entries))
        found = {*committed, *among(self.dirty), *among(self.ignored)}
        return sorted(path for path in found if path not in self.dirty or self.dirty[path][1])

    def entry(self, path: str) -> str:
        return self.dirty[path][1] if path in self.dirty else self._committed.entries.get(path, "")

    def snapshot(self, scope: Scope | None = None) -> Snapshot:
        dirty = {path: pair for path, pair in self.dirty.items() if scope is None or path in scope}
        return Snapshot(self.head, dirty)

    def changes_since(self, then: Snapshot) -> Changes | None:
        """Each path's entry then and now, or None if this repository lacks the snapshot's commit."""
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
                if known is not None and len(known) <= _LARGEST_CACHED_DIFF:
                    self._memo.put(f"diff {commit}", known)
            self._diffs[commit] = known and {path: (old, new) for path, (old, new) in known.items()}
        return self._diffs[commit]

    def between(self, old: str, new: str) -> Changes | None:
        """Of two commits, either of which may be none yet. None if this repository lacks one."""
        try:
            if not old or not new:
                return {path: (found, "") if old else ("", found) for path, found in self._listed(old or new).items()}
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
