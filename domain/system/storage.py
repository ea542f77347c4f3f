"""The only ways in which gatedeck writes files."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.paths import DRAFTS, LOCAL


def _put(path: str, via: str, content: bytes, replace: bool, durable: bool) -> None:
    draft = f"{via}/.gatedeck-{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if replace:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(path).st_mode)
            os.replace(draft, path)
        else:
            os.link(draft, path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, path) from None
    finally:
        with suppress(OSError):
            os.unlink(draft)


class Storage:
    """Reads and atomic writes, by paths relative to the workspace root."""

    def __init__(self, root: str, *, is_other_worktree: bool = False) -> None:
        """`is_visited` is for a look from another worktree, during which this one can be removed."""
        self.root, self.is_other_worktree = root, is_other_worktree

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def contained(self, relative: str) -> str:
        """The real path, which a link in the repository may not lead out of the workspace."""
        real = os.path.realpath(self.path(relative))
        if real != self.root and not real.startswith(self.root + os.sep):
            raise GatedeckError(f"{relative} leads outside the workspace; replace the link with a real file")
        return real

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self.path(folder))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def read(self, relative: str) -> bytes:
        with open(self.path(relative), "rb", buffering=0) as file:
            return file.readall()

    def content(self, relative: str) -> bytes | None:
        """None where there is no file."""
        return self.read(relative) if os.path.isfile(self.contained(relative)) else None

    def prepare(self, relative: str) -> str:
        """Make room for a file, and give its real path."""
        path = self.contained(relative)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if relative.startswith(LOCAL) and not os.path.exists(ignore := self.path(f"{LOCAL}/.gitignore")):
            os.makedirs(drafts := self.contained(DRAFTS), exist_ok=True)
            _put(ignore, drafts, b"*\n", replace=True, durable=True)
        return path

    def write(self, relative: str, content: bytes, *, replace: bool = True, durable: bool = True) -> None:
        """Write whole or not at all. Without `replace`, an existing file raises FileExistsError."""
        path = self.prepare(relative)
        drafts = self.path(DRAFTS)
        try:
            # From a folder that git ignores, so that a write which is cut short leaves nothing in the tree.
            _put(path, drafts if os.path.isdir(drafts) else os.path.dirname(path), content, replace, durable)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _put(path, os.path.dirname(path), content, replace, durable)

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """All of them, or, if one cannot be written, none."""
        earlier: dict[str, bytes | None] = {}
        try:
            for relative, content in files.items():
                before = self.content(relative)
                self.write(relative, content)
                earlier[relative] = before
        except BaseException:
            for relative, before in earlier.items():
                if before is None:
                    self.remove(relative)
                else:
                    self.write(relative, before)
            raise

    def remove(self, relative: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.contained(relative))


@contextmanager
def lock_folder(folder: str) -> Iterator[None]:
    """Hold a lock on a folder. It needs no write access, and ends with the process."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


# A file changed this recently could change again without its times showing it.
SETTLED_NS = 2 * 10**9


def lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
