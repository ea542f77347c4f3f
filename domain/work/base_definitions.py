"""The definitions as the base has them. They judge the change, so that it cannot weaken its own checks."""

import json
from collections.abc import Mapping

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Definitions
from gatedeck.domain.model.records import Snapshot
from gatedeck.domain.sources.loader import load_with_files, other_inputs
from gatedeck.domain.sources.project.format import PROJECT_FILE


def _is_input(path: str, definitions: Definitions, checkout: Checkout) -> bool:
    if path in checkout.metadata or path.endswith(other_inputs()):
        return True
    return any(path == mission.notes.tasks_file for mission in definitions.missions)


def _first_project_file(checkout: Checkout, base: str) -> str:
    """On the branch that adopts gatedeck, the project file stands as it was first committed."""
    from gatedeck.domain.git.reflog import versions_since

    def find() -> str:
        versions = versions_since(checkout.git, base, checkout.tree.head, [PROJECT_FILE])
        return versions.get(PROJECT_FILE, [""])[-1]

    return checkout.tree.remembered(f"first project file {base}", find)


def _load_with_entries(checkout: Checkout, entries: Mapping[str, str], excused: Mapping[str, str]) -> Definitions:
    from gatedeck.domain.git.diff import read_blobs, read_committed

    uncommitted = {path: entry for path, entry in entries.items() if excused.get(path) == entry}
    committed = {path: entry for path, entry in entries.items() if path not in uncommitted}
    contents = read_committed(checkout, committed) | read_blobs(checkout, uncommitted)
    # A link, or an uncommitted version that this checkout has not kept, is read as it is now.
    files = {path: contents.get(path) for path, entry in entries.items() if path in contents or not entry}
    return load_with_files(checkout, files)


def definitions_at_commit(checkout: Checkout, commit: str) -> Definitions:
    changes = checkout.tree.changes_since(Snapshot(commit, {}))
    if changes is None:
        raise GitError(f"this clone cannot get the files of {commit[:12]}; see that its remote answers")
    before = {path: old for path, (old, _) in changes.items() if _is_input(path, Definitions(), checkout)}
    return _load_with_entries(checkout, before, {})


def definitions_at_base(
    definitions: Definitions, checkout: Checkout, changes: Changes, base: str, excused: Mapping[str, str]
) -> Definitions:
    """Gives `definitions` itself if the change touches none of their files.

    `excused` has the base's entries that may never have been committed.
    """
    before = {path: old for path, (old, _) in changes.items() if _is_input(path, definitions, checkout)}
    if not before:
        return definitions
    if before.get(PROJECT_FILE) == "" and base and not checkout.target.is_checked_out:
        before[PROJECT_FILE] = _first_project_file(checkout, base)
    current = (
        [(mission.digest, mission.notes) for mission in definitions.missions],
        [gate.digest for gate in definitions.folder_gates],
    )
    key = digest(before, current)
    known = checkout.cache.get("base-definitions", key)
    if known is None:
        known = json.loads(json.dumps(_load_with_entries(checkout, before, excused).encode()))
        checkout.cache.put("base-definitions", key, known)
    return Definitions.decode(known)
