"""Reads from git the files that a sparse checkout leaves out."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from gatedeck.domain.digest import digest
from gatedeck.domain.git.client import Git
from gatedeck.domain.system.cache import Cache


class SparseFiles:
    def __init__(self, git: Git, cache: Cache, entries: Mapping[str, str]) -> None:
        self._git, self._cache, self.entries = git, cache, entries

    @cached_property
    def _names_by_folder(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for path in self.entries:
            folder = path
            while folder:
                folder, _, name = folder.rpartition("/")
                found[folder or "."].add(name)
        return found

    def names(self, folder: str) -> Collection[str]:
        return self._names_by_folder.get(folder, ())

    def has(self, path: str) -> bool:
        """Tells whether the path is one of these files, or a folder with one in it."""
        return path in self.entries or path in self._names_by_folder

    def read(self, path: str) -> bytes:
        """Raises GitError if a partial clone lacks the content and cannot fetch it."""
        blob = self.entries[path].partition(" ")[2]
        name = f"sparse-{digest(path)[:24]}"
        text = self._cache.get(name, blob)
        if text is None:
            text = self._git.run("cat-file", "blob", blob)
            self._cache.put(name, blob, text)
        return os.fsencode(text)
