"""The definitions as the base has them. They judge the change, so that it cannot weaken its own checks."""

import json

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Definitions
from gatedeck.domain.sources.loader import load_with_files, other_inputs


def _is_input(path: str, definitions: Definitions, checkout: Checkout) -> bool:
    if path in checkout.metadata or path.endswith(other_inputs()):
        return True
    return any(path == mission.notes.tasks_file for mission in definitions.missions)


def definitions_at_base(definitions: Definitions, checkout: Checkout, changes: Changes) -> Definitions:
    """Gives `definitions` itself if the change touches none of their files."""
    before = {path: old for path, (old, _) in changes.items() if _is_input(path, definitions, checkout)}
    if not before:
        return definitions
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
