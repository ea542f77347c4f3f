"""Git-ignored files that `forbidden_paths` names, such as `.env`.

Git cannot say whether they changed, so their digests are kept from the start of the work, in this
checkout alone: nothing derived from their content may enter git.
"""

import json
import os
from collections.abc import Collection, Iterator
from itertools import islice

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Globs
from gatedeck.domain.model.paths import STATE
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.scope import last_match, matches

# Tools leave these beside any source file; a pattern for the folder does not mean them.
_LITTER = (".pyc", ".pyo", ".o", ".class", ".swp", "~", ".DS_Store")
_LITTER_FOLDERS = ("__pycache__", "node_modules", ".git")
# Builds and installers fill these with copies, so only a pattern that names one looks inside.
_OUTPUT_FOLDERS = (
    *_LITTER_FOLDERS,
    "build",
    "dist",
    "out",
    "target",
    "coverage",
    "vendor",
    "venv",
    "tmp",
    "site-packages",
)
# How many files of any other ignored folder are searched for a name such as `.env`.
_MOST_SEARCHED = 2000


def _means_folder(globs: Globs, folder: str) -> bool:
    """Whether a pattern names this ignored folder or something in it, rather than a folder above it."""
    name = folder.rstrip("/").rpartition("/")[2]
    return any(
        not glob.negated
        and (glob.prefix.startswith(folder.lower()) or (name in glob.text.split("/") and last_match([glob], folder)))
        for glob in globs
    )


def _files_in(checkout: Checkout, ignored_folder: str, skipped: Collection[str]) -> Iterator[str]:
    for folder, folders, names in os.walk(checkout.storage.path(ignored_folder)):
        checkout.read_directly.add(folder[len(checkout.storage.root) + 1 :])
        is_a_tools = "pyvenv.cfg" in names or "CACHEDIR.TAG" in names
        folders[:] = [] if is_a_tools else sorted(name for name in folders if name not in skipped)
        yield from (f"{folder.rstrip('/')}/{name}"[len(checkout.storage.root) + 1 :] for name in sorted(names))


def _named(checkout: Checkout, globs: Globs) -> Iterator[str]:
    by_name = tuple(glob for glob in globs if not glob.prefix)
    for path in checkout.tree.ignored:
        name = path.rstrip("/").rpartition("/")[2]
        if not path.endswith("/"):
            yield path
        elif _means_folder(globs, path):
            yield from _files_in(checkout, path, _LITTER_FOLDERS)
        elif by_name and name not in _OUTPUT_FOLDERS and path not in checkout.metadata:
            inside = islice(_files_in(checkout, path, _OUTPUT_FOLDERS), _MOST_SEARCHED)
            yield from (file for file in inside if matches(by_name, file))


def forbidden_ignored(checkout: Checkout, globs: Globs) -> list[str]:
    found = _named(checkout, globs) if globs else ()
    return [
        path for path in found if matches(globs, path) and not path.endswith(_LITTER) and path not in checkout.metadata
    ]


def _place(origin: Record) -> str:
    return f"{STATE}/ignored/{origin.id}.json"


def remember(checkout: Checkout, origin: Record, *forbidden: Globs) -> None:
    paths = [path for globs in forbidden for path in forbidden_ignored(checkout, globs)]
    checkout.storage.write(_place(origin), json.dumps({path: checkout.secret_digest(path) for path in paths}).encode())


def touched_since(checkout: Checkout, origin: Record | None, globs: Globs) -> list[str] | None:
    """Those that were edited, made or deleted; None if this checkout did not see the work begin."""
    try:
        before = json.loads(checkout.storage.read(_place(origin))) if origin else None
    except (FileNotFoundError, ValueError):
        before = None
    if before is None and origin and origin.checkout == checkout.id:
        from datetime import datetime

        # The digests were deleted, so the files' times are all that is left to go by.
        began = datetime.fromisoformat(origin.time).timestamp()
        return [
            path
            for path in forbidden_ignored(checkout, globs)
            if os.lstat(checkout.storage.path(path)).st_ctime > began
        ]
    if before is None:
        return None
    paths = {*forbidden_ignored(checkout, globs), *(path for path in before if matches(globs, path))}
    return sorted(path for path in paths if before.get(path) != checkout.secret_digest(path))
