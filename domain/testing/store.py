"""Keeps the results of each gate's latest run. Their messages can hold secrets, so they stay out of git."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.testing.results import TestResult


class _Stored(NamedTuple):
    binding: str
    results: Sequence[Sequence[Any]]


_STORE = JsonStore("test-results", _Stored)


def store_results(storage: Storage, gate_id: str, binding: str, results: Sequence[TestResult] | None) -> None:
    if results is None:
        _STORE.remove(storage, gate_id)
    else:
        _STORE.put(storage, gate_id, _Stored(binding, results))


def stored_results(storage: Storage, gate_id: str, binding: str) -> list[TestResult] | None:
    """Gives the results of this checkout's latest run of the gate, if that run was for this binding."""
    stored = _STORE.get(storage, gate_id)
    if stored is None or stored.binding != binding:
        return None
    try:
        return [TestResult(*fields) for fields in stored.results]
    except TypeError:
        return None


def results_files(storages: Iterable[Storage], gate_id: str, binding: str) -> dict[str, bytes]:
    """Gives the file that has a run's results, from the first checkout that has it, to copy it with that run."""
    for storage in storages:
        if stored_results(storage, gate_id, binding) is not None:
            return {_STORE.path(gate_id): storage.read(_STORE.path(gate_id))}
    return {}
