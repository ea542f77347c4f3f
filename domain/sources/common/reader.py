"""Reads files for a source, and notes what it read. The source's result is cached under those notes."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from gatedeck.domain.errors import GatedeckError, GitError
from gatedeck.domain.git.absence import Absence, describe_absent
from gatedeck.domain.git.sparse import SparseFiles
from gatedeck.domain.model.changes import LINK, SUBMODULE
from gatedeck.domain.system.storage import Storage

LARGEST_FILE = 16 * 2**20


class UnreadableFileError(Exception):
    pass


def _read_sparse(sparse: SparseFiles, path: str) -> bytes:
    if not sparse.entries[path].startswith((LINK, SUBMODULE)):
        with suppress(GitError):
            return sparse.read(path)
    raise UnreadableFileError(describe_absent({path: Absence.SPARSE}))


class Reader:
    def __init__(
        self, storage: Storage, overlay: Mapping[str, bytes | None] | None = None, sparse: SparseFiles | None = None
    ) -> None:
        """Reads from `storage`, but takes the files in `overlay` in place of those on disk. None hides a file.

        With `sparse`, it also finds the files that a sparse checkout leaves out.
        """
        self._sparse = sparse
        self._storage = storage
        self._overlay = overlay or {}
        # These folders are known to lie inside the workspace.
        self._checked_folders = {""}
        # A folder's listing is noted under its name and a slash, a path's existence under its name and a NUL.
        self.read_so_far: dict[str, str] = {}

    def fresh_copy(self) -> "Reader":
        return Reader(self._storage, self._overlay, self._sparse)

    def with_overlay(self, files: Mapping[str, bytes]) -> "Reader":
        return Reader(self._storage, {**self._overlay, **files}, self._sparse)

    def names(self, folder: str) -> list[str]:
        found = set(self._storage.names(folder))
        if self._sparse:
            found.update(self._sparse.names(folder))
        prefix = "" if folder == "." else f"{folder}/"
        for path, content in self._overlay.items():
            if path.startswith(prefix):
                name, is_folder, _ = path.removeprefix(prefix).partition("/")
                if content is not None:
                    found.add(name)
                elif not is_folder:
                    found.discard(name)
        names = sorted(found)
        self.read_so_far[f"{folder}/"] = "/".join(names)
        return names

    def adjust_listing(self, paths: Iterable[str], is_wanted: Callable[[str], bool]) -> list[str]:
        """Makes paths that git has listed agree with the overlay, which can add wanted files and hide others."""
        every = {*paths, *filter(is_wanted, self._overlay)}
        return sorted(path for path in every if self._overlay.get(path, b"") is not None)

    def content(self, path: str) -> bytes | None:
        """Gives a file's content, or None if there is no such file."""
        try:
            content = self._read(path)
        except UnreadableFileError as error:
            self.read_so_far[path] = str(error)
            raise
        self.read_so_far[path] = "" if content is None else hashlib.sha256(content).hexdigest()
        return content

    def has(self, path: str) -> bool:
        """Tells whether a path exists. Unlike `names`, it does not tie the cached result to the path's neighbours."""
        found = os.path.lexists(self._storage.path(path)) or bool(self._sparse and self._sparse.has(path))
        if path in self._overlay:
            found = self._overlay[path] is not None
        self.read_so_far[f"{path}\0"] = str(found)
        return found

    def _read(self, path: str) -> bytes | None:
        if path in self._overlay:
            return self._overlay[path]
        if self._sparse and path in self._sparse.entries:
            return _read_sparse(self._sparse, path)
        if path.startswith(("/", "../")) or "\0" in path:
            raise UnreadableFileError("it is outside the workspace")
        try:
            found = os.lstat(self._storage.path(path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise UnreadableFileError(error.strerror) from None
        try:
            folder = os.path.dirname(path)
            if folder not in self._checked_folders:
                self._storage.contained(folder)
                self._checked_folders.add(folder)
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
        """Repeats the reads that are noted in `earlier`, and tells whether each gives the same result."""
        for path in earlier:
            if path.endswith("/"):
                self.names(path[:-1])
            elif path.endswith("\0"):
                self.has(path[:-1])
            else:
                with suppress(UnreadableFileError):
                    self.content(path)
        return self.read_so_far == earlier
