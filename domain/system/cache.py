"""Caches results that are slow to work out, as JSON under a key that covers all their inputs."""

import hashlib
import json
import os
import site
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from gatedeck.domain import VERSION
from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.paths import CACHE
from gatedeck.domain.model.scope import Listing
from gatedeck.domain.system.storage import Storage


def _source_files(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.is_file():
            yield entry.path
        elif entry.name != "__pycache__":
            yield from _source_files(entry.path)


@cache
def _installation_id() -> str:
    """Identifies this installation, so that a cache file from before an upgrade, or a committed one, is not trusted."""
    # Installing a plugin changes one of these folders.
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    installed = [os.stat(folder).st_mtime_ns for folder in folders if os.path.isdir(folder)], os.getenv("PYTHONPATH")
    # An installer replaces every file, this one too. In a source checkout, any one file can change.
    files = [__file__]
    if not __file__.startswith(tuple(folders)):
        files = list(_source_files(os.path.dirname(os.path.dirname(__file__))))
    return f"{VERSION} {max(os.stat(file).st_ctime_ns for file in files)} {installed}"


class Cache:
    def __init__(self, storage: Storage, namespace: str = "") -> None:
        self._storage = storage
        self._namespace = namespace
        self._prefix = f"{CACHE}/{namespace}"
        # The files of the commit that was last listed. They are too many to be worth storing.
        self.last_listing: tuple[str, Listing] = ("", Listing({}))

    def part(self, name: str) -> "Cache":
        """Gives a cache whose names do not clash with this one's."""
        return Cache(self._storage, f"{self._namespace}{digest(name)[:12]}-")

    def _checksum(self, key: str, body: bytes) -> bytes:
        return hashlib.sha256(f"{_installation_id()}\0{key}\0".encode() + body).hexdigest().encode()

    def get(self, name: str, key: str = "") -> Any:
        """Gives the value stored under this key, or None if it is absent, outdated or damaged."""
        try:
            checksum, _, body = self._storage.read(self._prefix + name).partition(b"\n")
        except OSError:
            return None
        if checksum != self._checksum(key, body):
            return None
        return json.loads(body)

    def put(self, name: str, key: str, value: object) -> None:
        # Making the folder anew would bring back a worktree that is being removed.
        if self._storage.is_other_worktree and not os.path.isdir(self._storage.path(CACHE)):
            return
        body = json.dumps(value, separators=(",", ":")).encode()
        # An evaluation must work on a full disk and in a read-only checkout.
        with suppress(OSError, GatedeckError):
            self._storage.write(self._prefix + name, self._checksum(key, body) + b"\n" + body, durable=False)


class Memo:
    """A cached table that is filled as it is used. `save` writes it if it grew."""

    _MOST_ENTRIES = 50_000

    def __init__(self, cache: Cache, name: str, key: str = "") -> None:
        self._cache = cache
        self._name = name
        self._key = key
        self._table: dict[str, Any] = cache.get(name, key) or {}
        self._grew = False

    def get(self, key: str) -> Any:
        return self._table.get(key)

    def put(self, key: str, value: object) -> None:
        if len(self._table) >= self._MOST_ENTRIES and not self._grew:
            self._table.clear()
        self._table[key] = value
        self._grew = True

    def keep_last(self, count: int) -> None:
        self._table = dict(list(self._table.items())[-count:])

    def take_all(self) -> dict[str, Any]:
        taken = self._table
        self._table = {}
        return taken

    def save(self) -> None:
        if self._grew:
            self._cache.put(self._name, self._key, self._table)
            self._grew = False
