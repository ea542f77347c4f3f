"""A folder of small JSON notes. By default, it is under `.mission/local/state/`."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from gatedeck.domain.model.paths import AGENTS
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.storage import Storage

N = TypeVar("N", bound=NamedTuple)


class JsonStore(Generic[N]):
    """Stores notes of one kind. A damaged note counts as absent, which is safe because no note can pass a gate."""

    def __init__(
        self, kind: str, shape: Callable[..., N], stored_keys: Mapping[str, str] = {}, folder: str = AGENTS
    ) -> None:
        """`stored_keys` gives the key in the file of each field that goes by another name there."""
        self._kind = kind
        self._folder = folder
        self._shape = shape
        self._stored_keys = stored_keys
        self._field_names = {key: field for field, key in stored_keys.items()}

    def path(self, key: str) -> str:
        return f"{self._folder}/{stem(key)}.{self._kind}"

    def _read(self, storage: Storage, path: str) -> N | None:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            stored = json.loads(storage.read(path))
            return self._shape(**{self._field_names.get(key, key): value for key, value in stored.items()})
        return None

    def get(self, storage: Storage, key: str) -> N | None:
        return self._read(storage, self.path(key))

    def all(self, storage: Storage) -> Iterator[N]:
        names = (name for name in sorted(storage.names(self._folder)) if name.endswith(f".{self._kind}"))
        return (note for name in names if (note := self._read(storage, f"{self._folder}/{name}")))

    def put(self, storage: Storage, key: str, note: N, *, durable: bool = False) -> None:
        stored = {self._stored_keys.get(field, field): value for field, value in note._asdict().items()}
        storage.write(self.path(key), json.dumps(stored).encode(), durable=durable)

    def remove(self, storage: Storage, key: str) -> None:
        storage.remove(self.path(key))
