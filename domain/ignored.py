"""Git-ignored files that `forbidden_paths` names, such as `.env`.

Git cannot say whether they changed, so their digests are kept from the start of the work, in this
checkout alone: nothing derived from their content may enter git.
"""

import json
import os
from collections.abc import Iterator

from .facts import Facts
from .model import Globs
from .records import Record
from .selection import bookkeeping, deciding, matches
from .storage import STATE

# Tools leave these beside any source file; a pattern for the folder does not mean them.
_LITTER = (".pyc", ".pyo", ".o", ".class", ".swp", "~", ".DS_Store")
_LITTER_FOLDERS = ("__pycache__", "node_modules", ".git")


def _means_folder(globs: Globs, folder: str) -> bool:
    """Whether a pattern names this ignored folder or something in it, rather than a folder above it."""
    name = folder.rstrip("/").rpartition("/")[2]
    return any(
        not glob.negated
        and (glob.prefix.startswith(folder.lower()) or (name in glob.text.split("/") and deciding([glob], folder)))
        for glob in globs
    )


def _candidates(facts: Facts, globs: Globs) -> Iterator[str]:
    for path in facts.tree.ignored:
        if not path.endswith("/"):
            yield path
        elif _means_folder(globs, path):
            for folder, folders, names in os.walk(facts.storage.path(path)):
                folders[:] = [name for name in folders if name not in _LITTER_FOLDERS]
                yield from (os.path.relpath(f"{folder}/{name}", facts.storage.root) for name in names)


def forbidden_ignored(facts: Facts, globs: Globs) -> list[str]:
    return [
        path
        for path in (_candidates(facts, globs) if globs else ())
        if matches(globs, path) and not path.endswith(_LITTER) and not bookkeeping(path)
    ]


def _place(origin: Record) -> str:
    return f"{STATE}/ignored/{origin.id}.json"


def remember(facts: Facts, origin: Record, *forbidden: Globs) -> None:
    paths = [path for globs in forbidden for path in forbidden_ignored(facts, globs)]
    facts.storage.write(_place(origin), json.dumps({path: facts.secret_digest(path) for path in paths}).encode())


def touched_since(facts: Facts, origin: Record | None, globs: Globs) -> list[str] | None:
    """Those that were edited, made or deleted; None if this checkout did not see the work begin."""
    try:
        before = json.loads(facts.storage.read(_place(origin))) if origin else None
    except (FileNotFoundError, ValueError):
        before = None
    if before is None:
        return None
    paths = {*forbidden_ignored(facts, globs), *(path for path in before if matches(globs, path))}
    return sorted(path for path in paths if before.get(path) != facts.secret_digest(path))
