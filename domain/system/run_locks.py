"""Which gates are running now. A run holds a file lock, so a killed runner leaves nothing behind."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from gatedeck.domain.model.paths import RUN_LOCKS, STATE
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.storage import Storage

_TURNS = f"{STATE}/turns"


def trace_path(gate_id: str) -> str:
    """Holds the binding of the gate's latest run here: the content that whatever it built was built from."""
    return f"{STATE}/traces/{stem(gate_id)}"


def running_stems(storage: Storage) -> frozenset[str]:
    held = set()
    for name in storage.names(RUN_LOCKS):
        with suppress(FileNotFoundError), open(storage.path(f"{RUN_LOCKS}/{name}"), "rb") as marker:
            try:
                fcntl.flock(marker, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                held.add(name)
    return frozenset(held)


@contextmanager
def _holding(path: str, *, wait: bool) -> Iterator[None]:
    with open(path, "ab") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        # The last holder may have removed the file between our opening and our locking it.
        if os.fstat(marker.fileno()).st_nlink == 0:
            raise BlockingIOError
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                os.unlink(path)


def take_turn(storage: Storage, gate_id: str) -> AbstractContextManager[None]:
    """Raises BlockingIOError if another process has the gate. A turn may end with no run, so it shows nowhere."""
    return _holding(storage.prepare(f"{_TURNS}/{stem(gate_id)}"), wait=False)


def mark_running(storage: Storage, gate_id: str) -> AbstractContextManager[None]:
    """For the process whose turn it is."""
    return _holding(storage.prepare(f"{RUN_LOCKS}/{stem(gate_id)}"), wait=True)
