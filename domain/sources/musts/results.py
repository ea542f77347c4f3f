"""musts' own ledger, in both its formats. It is read, and never written."""

import re
from collections import defaultdict
from urllib.parse import unquote

from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document

_FOLDER, _LOCK_FILE = ".musts/ledger", ".musts/ledger.lock.yaml"
_REMEDY = "finish the merge, or delete it"


def read_ledger(reader: Reader, problems: list[Problem]) -> dict[str, list[str]]:
    """For each check, the scope hashes that musts accepted."""
    accepted: dict[str, list[str]] = defaultdict(list)
    for name in reader.names(_FOLDER):
        if not name.startswith("."):
            try:
                text = (reader.content(f"{_FOLDER}/{name}") or b"").decode("utf-8-sig", "replace").strip().lower()
            except UnreadableFileError:
                text = ""
            if re.fullmatch(r"[0-9a-f]{64}", text):
                accepted[unquote(name)].append(text)
            else:
                Document(f"{_FOLDER}/{name}", problems).error(1, "damaged musts record: it is not one hash", _REMEDY)

    document = Document(_LOCK_FILE, problems)
    if reader.has(_LOCK_FILE) and (data := document.read(reader)):
        entries = data.get("satisfied") or []
        if data.keys() - {"version", "satisfied"} or not isinstance(entries, list):
            document.error(1, "damaged musts ledger: it holds more than `version` and `satisfied`", _REMEDY)
            return accepted
        for entry in entries:
            if isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in ("check", "scope_hash")):
                accepted[entry["check"]].append(entry["scope_hash"])
            else:
                document.error(
                    getattr(entry, "line", None), "damaged musts record: it lacks its check or hash", _REMEDY
                )
    return accepted
