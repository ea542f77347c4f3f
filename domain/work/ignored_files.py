"""Git-ignored files that `forbidden_paths` names, such as `.env`.

Git cannot say whether they changed, so their digests are kept from the start of the work, in this
checkout alone: nothing derived from their content may enter git.
"""

import os
from collections.abc import Collection, Iterator
from itertools import islice

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Globs
from gatedeck.domain.model.patterns import forbids, last_match
from gatedeck.domain.model.records import Record
from gatedeck.domain.work.notes import BETWEEN_SESSIONS, WorkNote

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


def _matches(checkout: Checkout, globs: Globs, path: str) -> bool:
    return forbids(globs, path, checkout.metadata, checkout.ignores_case)


def _means_folder(globs: Globs, folder: str) -> bool:
    """Whether a pattern names this ignored folder or something in it, rather than a folder above it."""
    name = folder.rstrip("/").rpartition("/")[2]
    return any(
        not glob.negated
        and (glob.prefix.startswith(folder.lower()) or (name in glob.text.split("/") and last_match([glob], folder)))
        for glob in globs
    )


def _files_in(checkout: Checkout, ignored_folder: str, *, is_named: bool) -> Iterator[str]:
    skipped = _LITTER_FOLDERS if is_named else _OUTPUT_FOLDERS
    for folder, folders, names in os.walk(checkout.storage.path(ignored_folder)):
        checkout.read_directly.add(folder[len(checkout.storage.root) + 1 :])
        is_a_tools = "pyvenv.cfg" in names or "CACHEDIR.TAG" in names
        folders[:] = [] if is_a_tools else sorted(name for name in folders if name not in skipped)
        # Such a folder has a README and a `.gitignore` of the tool's own, which no pattern for those names means.
        if is_a_tools and not is_named:
            continue
        yield from (f"{folder.rstrip('/')}/{name}"[len(checkout.storage.root) + 1 :] for name in sorted(names))


def _named(checkout: Checkout, globs: Globs) -> Iterator[str]:
    by_name = tuple(glob for glob in globs if not glob.prefix)
    for path in checkout.tree.ignored_at_any_depth():
        name = path.rstrip("/").rpartition("/")[2]
        if not path.endswith("/"):
            yield path
        elif _means_folder(globs, path):
            yield from _files_in(checkout, path, is_named=True)
        elif by_name and name not in _OUTPUT_FOLDERS and path not in checkout.metadata:
            inside = islice(_files_in(checkout, path, is_named=False), _MOST_SEARCHED)
            yield from (file for file in inside if _matches(checkout, by_name, file))


def ignored_matching(checkout: Checkout, globs: Globs) -> list[str]:
    found = _named(checkout, globs) if globs else ()
    return [
        path
        for path in found
        if _matches(checkout, globs, path) and not path.endswith(_LITTER) and path not in checkout.metadata
    ]


def _pattern_key(globs: Globs) -> str:
    return "\n".join(glob.text for glob in globs)


def with_ignored_files(note: WorkNote, checkout: Checkout, lists: Collection[Globs], *, is_work: bool) -> WorkNote:
    """Brings a note's digests up to date. The file that the work has touched keeps its digest from before that."""
    touched = {path for globs in lists for path in _touched_since_note(note, checkout, globs, is_work) or ()}
    found = {path for globs in lists for path in ignored_matching(checkout, globs)}
    digests = {path: checkout.secret_digest(path) for path in found - touched}
    digests |= {path: note.ignored_digests[path] for path in touched if path in note.ignored_digests}
    return note._replace(
        ignored_patterns=sorted(map(_pattern_key, lists)), ignored_digests=digests, ignored_touched=sorted(touched)
    )


def _touched_since_note(note: WorkNote, checkout: Checkout, globs: Globs, is_work: bool) -> list[str] | None:
    if _pattern_key(globs) not in note.ignored_patterns:
        return None
    paths = {
        *ignored_matching(checkout, globs),
        *(path for path in note.ignored_digests if _matches(checkout, globs, path)),
    }
    if not is_work:
        paths &= set(note.ignored_touched)
    return sorted(path for path in paths if note.ignored_digests.get(path) != checkout.secret_digest(path))


def touched_by_work(checkout: Checkout, note: WorkNote, start: Record | None, globs: Globs) -> list[str] | None:
    """Gives the files that the work edited, made or deleted; None if this checkout did not see the work begin."""
    touched = _touched_since_note(note, checkout, globs, is_work=note.activity != BETWEEN_SESSIONS)
    if touched is not None or start is None or start.checkout != checkout.id or note.ignored_patterns:
        return touched
    from datetime import datetime

    # The notes are gone, so the files' times are all that is left to go by.
    began = datetime.fromisoformat(start.time).timestamp()
    return [
        path for path in ignored_matching(checkout, globs) if os.lstat(checkout.storage.path(path)).st_ctime > began
    ]
