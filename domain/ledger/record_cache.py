"""Caches a large board's records in one file, so that an evaluation need not read and verify each of them."""

import time

from gatedeck.domain.model.records import Record
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import SETTLED_NS, Storage

# A record's path, and the time of its last change: an edit to it leaves the cached one unused.
Key = tuple[str, int]

_NAME = "records"
# How many records an evaluation must have parsed before the file is read, and before it is written.
_WORTH_READING = 20
_WORTH_WRITING = 200


class Bundle:
    """The cache for one evaluation.

    `opened` has the records that this process has parsed, in this evaluation or an earlier one.
    """

    def __init__(self, storage: Storage, opened: dict[Key, Record]) -> None:
        self._cache = Cache(storage)
        self._opened = opened
        self._settled = time.time_ns() - SETTLED_NS
        self._relied_on: list[Key] = []
        self._parsed = 0

    def get(self, key: Key) -> Record | None:
        self._relied_on.append(key)
        return self._opened.get(key)

    def put(self, key: Key, record: Record) -> None:
        self._opened[key] = record
        _, changed_at = key
        if changed_at >= self._settled:
            return
        self._parsed += 1
        if self._parsed == _WORTH_READING:
            self._opened |= {(path, changed): Record._make(row) for path, changed, row in self._cache.get(_NAME) or ()}

    def save(self) -> None:
        if self._parsed >= _WORTH_WRITING:
            keys = (key for key in dict.fromkeys(self._relied_on) if key[1] < self._settled and key in self._opened)
            self._cache.put(_NAME, "", [(*key, self._opened[key]) for key in keys])
