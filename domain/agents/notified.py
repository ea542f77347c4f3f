"""Remembers which items of the queue the user has been notified of, so that several processes notify once."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.model.agents import Need
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.workspace import Workspace

_FOLDER = "gatedeck/notified"


class _Notified(NamedTuple):
    keys: Sequence[str]


_NOTIFIED = JsonStore("notified", _Notified, folder=_FOLDER)


def take_new_needs(workspace: Workspace, needs: Sequence[Need]) -> list[Need]:
    """Gives the items that the last call did not have. One that has left the queue is new when it comes back."""
    storage, prefix = Storage(workspace.git.layout.common_dir), workspace.git.layout.prefix
    by_key = {" ".join(need.key): need for need in needs}
    with lock_folder(os.path.dirname(storage.prepare(f"{_FOLDER}/lock"))):
        known = (_NOTIFIED.get(storage, prefix) or _Notified([])).keys
        if sorted(by_key) != known:
            _NOTIFIED.put(storage, prefix, _Notified(sorted(by_key)))
    return [need for key, need in by_key.items() if key not in known]
