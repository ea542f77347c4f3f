"""Reads for a source, and notes what it read: that is the key under which its result is cached."""

import hashlib
import os
import stat

from ..errors import GatedeckError
from ..storage import Storage

LARGEST_FILE = 16 * 2**20


class UnreadableFileError(Exception):
    pass


class Reader:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        # A folder's listing is noted under its name and a slash.
        self.read_so_far: dict[str, str] = {}

    def names(self, folder: str) -> list[str]:
        names = sorted(self._storage.names(folder))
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

    def _read(self, path: str) -> bytes | None:
        try:
            found = os.lstat(self._storage.path(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            if stat.S_ISLNK(found.st_mode):
                found = os.stat(self._storage.contained(path))
            if not stat.S_ISREG(found.st_mode):
                raise UnreadableFileError("it is not a regular file")
            if found.st_size > LARGEST_FILE:
                raise UnreadableFileError(f"it is larger than the limit of {LARGEST_FILE // 2**20} MiB")
            return self._storage.read(path)
        except GatedeckError:
            raise UnreadableFileError("it is a link that leads outside the workspace") from None
        except OSError as error:
            raise UnreadableFileError(error.strerror) from None

    def finds_unchanged(self, earlier: dict[str, str]) -> bool:
        for path in earlier:
            try:
                self.names(path[:-1]) if path.endswith("/") else self.content(path)
            except UnreadableFileError:
                continue
        return self.read_so_far == earlier
