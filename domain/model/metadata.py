"""Metadata: the definitions and records that describe work, as against the project's own files."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gatedeck.domain.digest import digest


class OwnedPaths(NamedTuple):
    """The paths that one format keeps its files under. Folders end in a slash."""

    # These are relative to the workspace's root.
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    # Each is a folder that may contain other things too, with a regular expression for the owned paths inside it.
    patterns: tuple[tuple[str, str], ...] = ()
    # These match at any depth.
    file_names: tuple[str, ...] = ()
    folder_names: tuple[str, ...] = ()


class Metadata:
    """The paths that gatedeck and the formats in use own. They are in no scope or fence that does not name them."""

    def __init__(self, owners: Iterable[OwnedPaths]) -> None:
        merged = OwnedPaths._make(sum(field, ()) for field in zip(OwnedPaths(), *owners, strict=True))
        self._files, self._folders, self._patterns, self._file_names, self._folder_names = merged
        self._pattern_folders = tuple(folder for folder, _ in self._patterns)
        # Equal for two instances that own the same paths.
        self.key = digest(merged)[:16]

    def name_of(self, path: str) -> str:
        """Gives the name that a pattern must mention to match this path; empty if it is not metadata."""
        if path in self._files:
            return path
        if path.startswith(self._folders) or (path.startswith(self._pattern_folders) and self._fits_a_pattern(path)):
            return path.partition("/")[0]
        if (name := path.rpartition("/")[2]) in self._file_names:
            return name
        for folder in self._folder_names:
            if folder in path and f"/{folder}" in f"/{path}":
                return folder.removesuffix("/")
        return ""

    def _fits_a_pattern(self, path: str) -> bool:
        return any(path.startswith(folder) and re.match(regex, path[len(folder) :]) for folder, regex in self._patterns)

    def __contains__(self, path: str) -> bool:
        return bool(self.name_of(path))
