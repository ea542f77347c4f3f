"""Corrects the version and title that hand-kept files under `.mission/` repeat from the contract."""

import re
from collections.abc import Iterator

from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.sources.mission_spec.format import CURRENT_STATE
from gatedeck.domain.system.storage import Storage

# The other folders record the past, so their versions are right as they are.
_LIVE_FOLDERS = ("", "/architecture", "/interfaces", "/traceability", "/reconstruction", "/evidence")
_HEADER_LINES = 12
_VERSION = rb"(?<![A-Za-z] )(?<![A-Za-z])(Version:[*\s]*v?)(\d+\.\d+\.\d+)"
_TITLE = rb"^(\s*(?:[-*+]\s*)?\*\*Title:\*\*[ \t]*)(.*?)(?=\s*$)"


def _corrected(file: str, lines: list[bytes], version: bytes, title: bytes) -> list[bytes]:
    corrected = list(lines)
    if version:
        corrected[:_HEADER_LINES] = [
            re.sub(_VERSION, lambda found: found[1] + version, line) for line in lines[:_HEADER_LINES]
        ]
    if file == CURRENT_STATE:
        for row, line in enumerate(lines):
            if re.match(_TITLE, line):
                corrected[row] = re.sub(_TITLE, lambda found: found[1] + title, corrected[row])
                break
    return corrected


def _live_files(storage: Storage) -> Iterator[str]:
    for folder in _LIVE_FOLDERS:
        for name in sorted(storage.names(f".mission{folder}")):
            if name.endswith((".md", ".yaml", ".yml")):
                yield f".mission{folder}/{name}"


def outdated_headers(storage: Storage, mission: Mission, version: str) -> Iterator[tuple[str, int, bytes]]:
    """Yields each file with an outdated header: its path, the first outdated line, and its corrected content."""
    for file in _live_files(storage):
        lines = storage.read(file).splitlines(keepends=True)
        corrected = _corrected(file, lines, version.encode(), " ".join(mission.title.split()).encode())
        changed = [row for row, line in enumerate(lines) if line != corrected[row]]
        if changed:
            yield file, changed[0] + 1, b"".join(corrected)
