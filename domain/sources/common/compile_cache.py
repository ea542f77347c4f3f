"""Compiles a source only when one of the files that it read has changed."""

import json
from collections.abc import Callable
from typing import Any

from gatedeck.domain.model.records import stem
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.system.cache import Cache


def compiled(reader: Reader, cache: Cache, name: str, compile: Callable[[Reader], object], key: object = "") -> Any:
    """Gives the result of `compile` as JSON data. `key` stands for all that it depends on, apart from files."""
    name = f"source-{stem(name)}"
    cached = cache.get(name, repr(key))
    if cached is not None and reader.fresh_copy().finds_unchanged(cached["read"]):
        return cached["result"]
    reader = reader.fresh_copy()
    # The result goes through JSON at once, so that a fresh result and a cached one are alike in every way.
    result = json.loads(json.dumps(compile(reader)))
    cache.put(name, repr(key), {"read": reader.read_so_far, "result": result})
    return result
