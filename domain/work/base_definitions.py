"""The definitions as the base has them. They judge the change, so that it cannot weaken its own checks."""

import json

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Definitions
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


def definitions_at_base(definitions: Definitions, checkout: Checkout, changes: Changes, base: str) -> Definitions:
    """Gives `definitions` itself if the change touches none of their files."""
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
        from gatedeck.domain.git.diff import read_blobs

        contents = read_blobs(checkout, before)
        # What the base had as a link, or what this checkout no longer has, is read as it is now.
        files = {path: contents.get(path) for path, entry in before.items() if path in contents or not entry}
        known = json.loads(json.dumps(load_with_files(checkout, files).encode()))
        checkout.cache.put("base-definitions", key, known)
    return Definitions.decode(known)
