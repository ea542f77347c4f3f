"""Reads for a source, and notes what it read: that is the key under which its result is cached."""

import hashlib
import os
import stat
from collections.abc import Mapping
from contextlib import suppress

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.system.storage import Storage

LARGEST_FILE = 16 * 2**20


class UnreadableFileError(Exception):
    pass


class Reader:
    def __init__(self, storage: Storage, overlay: Mapping[str, bytes] | None = None) -> None:
        """`overlay` has files to be read in place of those on disk."""
        self._storage, self._overlay = storage, overlay or {}
        self._inside = {""}
        # A folder's listing is noted under its name and a slash, a path's existence under its name and a NUL.
        self.read_so_far: dict[str, str] = {}

    def afresh(self) -> "Reader":
        return Reader(self._storage, self._overlay)

    def seeing(self, files: Mapping[str, bytes]) -> "Reader":
        return Reader(self._storage, {**self._overlay, **files})

    def names(self, folder: str) -> list[str]:
        laid_over = (name for place, name in map(os.path.split, self._overlay) if (place or ".") == folder)
        names = sorted({*self._storage.names(folder), *laid_over})
        self.read_so_far[f"{folder}/"] = "/".join(names)
        return names

    def content(self, path: str) -> bytes | None:
        """None if there is no such file."""
        try:
            content = self._read(path)
        except UnreadableFileError as error:
            self.read_so_far[path] = str(error)
            raise
        self.read_so_far[path] = "" if content is None else hashlib.sha256(content).hexdigest()
        return content

    def has(self, path: str) -> bool:
        """Unlike a listing, this does not tie the result to the path's neighbours."""
        self.read_so_far[f"{path}\0"] = str(found := os.path.lexists(self._storage.path(path)))
        return found

    def _read(self, path: str) -> bytes | None:
        if path in self._overlay:
            return self._overlay[path]
        if path.startswith(("/", "../")) or "\0" in path:
            raise UnreadableFileError("it is outside the workspace")
        try:
            found = os.lstat(self._storage.path(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise UnreadableFileError(error.strerror) from None
        try:
            if (folder := os.path.dirname(path)) not in self._inside:
                self._storage.contained(folder)
                self._inside.add(folder)
            if stat.S_ISLNK(found.st_mode):
                found = os.stat(self._storage.contained(path))
            if not stat.S_ISREG(found.st_mode):
                raise UnreadableFileError("it is not a regular file")
            if found.st_size > LARGEST_FILE:
                raise UnreadableFileError(f"it is larger than the limit of {LARGEST_FILE // 2**20} MiB")
            return self._storage.read(path)
        except GatedeckError:
            raise UnreadableFileError("it, or a link on the way to it, leads outside the workspace") from None
        except OSError as error:
            raise UnreadableFileError(error.strerror) from None

    def finds_unchanged(self, earlier: dict[str, str]) -> bool:
        for path in earlier:
            if path.endswith("/"):
                self.names(path[:-1])
            elif path.endswith("\0"):
                self.has(path[:-1])
            else:
                with suppress(UnreadableFileError):
                    self.content(path)
        return self.read_so_far == earlier
