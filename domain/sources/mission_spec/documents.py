"""Reads the documents that Mission Spec keeps beside a mission, through the cache."""

from typing import Any

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.sources.common.compile_cache import compiled
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.mission_spec.format import API, ARCHITECTURE, HISTORY_FILE, TRACES
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage

Revision = dict[str, Any]


def _compile_revisions(reader: Reader) -> list[Revision]:
    from gatedeck.domain.sources.mission_spec.history import compile_revisions

    return compile_revisions(reader, HISTORY_FILE)


def _compile_registries(reader: Reader) -> dict[str, Any]:
    from gatedeck.domain.sources.mission_spec.registries import compile_registries

    return compile_registries(reader)


def revisions(storage: Storage, cache: Cache) -> list[Revision]:
    """Gives the entries of the history, newest first."""
    if HISTORY_FILE not in storage.names("."):
        return []
    found: list[Revision] = compiled(Reader(storage), cache, "revisions", _compile_revisions)
    return found


def registries(checkout: Checkout) -> dict[str, Any]:
    """Gives the entries of the architecture, API and traceability registries."""
    reader = Reader(checkout.storage)
    if not any(map(reader.has, (ARCHITECTURE, API, TRACES))):
        return {"modules": [], "functions": [], "traces": [], "pipeline": "", "problems": []}
    found: dict[str, Any] = compiled(reader, checkout.cache, "registries", _compile_registries)
    return found
