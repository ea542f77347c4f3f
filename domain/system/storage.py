"""Reads and writes files. Every file that gatedeck writes goes through here."""

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.paths import DRAFTS, LOCAL

# What `link` gives on a disk that has no hard links, such as exFAT or a virtual machine's shared folder.
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)


def _create_from(draft: str, path: str) -> None:
    """Gives the draft its name, or raises FileExistsError if that is taken."""
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        # A rename would replace another writer's file, so the writers take turns.
        with lock_folder(os.path.dirname(path)):
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
            os.rename(draft, path)


def _write_atomically(path: str, draft_folder: str, content: bytes, replace: bool, durable: bool) -> None:
    draft = f"{draft_folder}/.gatedeck-{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if replace:
            with suppress(FileNotFoundError):
                mode = os.stat(path).st_mode
                if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                    raise OSError(errno.EINVAL, "Not a regular file")
                os.chmod(draft, mode)
            os.replace(draft, path)
        else:
            _create_from(draft, path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, path) from None
    finally:
        with suppress(OSError):
            os.unlink(draft)


class Storage:
    """Reads and atomic writes, by paths relative to the workspace root."""

    def __init__(self, root: str, *, is_other_worktree: bool = False) -> None:
        """`is_other_worktree` is for an evaluation from another worktree, during which this one can be removed."""
        self.root = root
        self.is_other_worktree = is_other_worktree

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def contained(self, relative: str) -> str:
        """Gives the real path. It refuses a path that a link leads out of the workspace."""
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
        """Reads a file, or gives None if there is none."""
        return self.read(relative) if os.path.isfile(self.contained(relative)) else None

    def prepare(self, relative: str) -> str:
        """Makes the folders for a file, and gives its real path."""
        path = self.contained(relative)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if relative.startswith(LOCAL):
            ignore_file = self.path(f"{LOCAL}/.gitignore")
            if not os.path.exists(ignore_file):
                drafts = self.contained(DRAFTS)
                os.makedirs(drafts, exist_ok=True)
                _write_atomically(ignore_file, drafts, b"*\n", replace=True, durable=True)
        return path

    def write(self, relative: str, content: bytes, *, replace: bool = True, durable: bool = True) -> None:
        """Writes a file whole or not at all. Without `replace`, an existing file raises FileExistsError."""
        path = self.prepare(relative)
        # Git ignores the drafts folder, so a write that is cut short there leaves nothing in the tree.
        drafts = self.path(DRAFTS)
        if not os.path.isdir(drafts):
            drafts = os.path.dirname(path)
        try:
            _write_atomically(path, drafts, content, replace, durable)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _write_atomically(path, os.path.dirname(path), content, replace, durable)

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Writes all the files or, if one cannot be written, none."""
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


def user_storage() -> Storage:
    """Gives the folder for what gatedeck keeps about a user, and not about one repository."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Storage(os.path.realpath(f"{state}/gatedeck"))


@contextmanager
def lock_folder(folder: str) -> Iterator[None]:
    """Locks a folder. The lock needs no write access, and ends with the process."""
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
