"""Tracks which gates are running now. A run takes a file lock, so a killed runner leaves nothing behind."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from threading import Event

from gatedeck.domain.model.paths import RUN_LOCKS, STATE
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.storage import Storage

_TURNS = f"{STATE}/turns"
_POLL_SECONDS = 0.05


def is_locked(path: str) -> bool:
    with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as marker:
        try:
            fcntl.flock(marker, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def running_stems(storage: Storage) -> frozenset[str]:
    return frozenset(name for name in storage.names(RUN_LOCKS) if is_locked(storage.path(f"{RUN_LOCKS}/{name}")))


@contextmanager
def lock_file(path: str, *, wait: bool) -> Iterator[None]:
    """Raises BlockingIOError if it cannot have the lock. The file is there only while somebody has it."""
    with open(path, "ab") as marker:
        operation = fcntl.LOCK_EX
        if not wait:
            operation |= fcntl.LOCK_NB
        fcntl.flock(marker, operation)
        # The lock's last owner may have removed the file between our opening and our locking it.
        if os.fstat(marker.fileno()).st_nlink == 0:
            raise BlockingIOError
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                os.unlink(path)


def wait_for_lock(
    locks: ExitStack, lock: Callable[[], AbstractContextManager[None]], cancel: Event, on_wait: Callable[[], None]
) -> bool:
    """Takes a lock that raises BlockingIOError while it is held, unless cancelled. Gives True if it had to wait."""
    has_waited = False
    while not cancel.is_set():
        with suppress(BlockingIOError):
            locks.enter_context(lock())
            break
        if not has_waited:
            on_wait()
            has_waited = True
        cancel.wait(_POLL_SECONDS)
    return has_waited


def take_turn(storage: Storage, gate_id: str) -> AbstractContextManager[None]:
    """Reserves a gate for this process, or raises BlockingIOError if another process has it.

    A turn may end without a run, so it is not shown anywhere.
    """
    return lock_file(storage.prepare(f"{_TURNS}/{stem(gate_id)}"), wait=False)


def mark_running(storage: Storage, gate_id: str) -> AbstractContextManager[None]:
    """Marks a gate as running. Only the process whose turn it is may call this."""
    return lock_file(storage.prepare(f"{RUN_LOCKS}/{stem(gate_id)}"), wait=True)
