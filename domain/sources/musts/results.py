"""Reads musts' own ledger, in both its formats. gatedeck never writes it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document

_FOLDER = ".musts/ledger"
_LOCK_FILE = ".musts/ledger.lock.yaml"
_REMEDY = "finish the merge, or delete it"


def _read_folder(reader: Reader, problems: list[Problem]) -> Iterator[tuple[str, str]]:
    for name in reader.names(_FOLDER):
        if name.startswith("."):
            continue
        file = f"{_FOLDER}/{name}"
        try:
            text = (reader.content(file) or b"").decode("utf-8-sig", "replace").strip().lower()
        except UnreadableFileError:
            text = ""
        if re.fullmatch(r"[0-9a-f]{64}", text):
            yield unquote(name), text
        else:
            Document(file, problems).error(1, "damaged musts record: it is not one hash", _REMEDY)


def _read_lock_file(reader: Reader, problems: list[Problem]) -> Iterator[tuple[str, str]]:
    if not reader.has(_LOCK_FILE):
        return
    document = Document(_LOCK_FILE, problems)
    data = document.read(reader)
    if not data:
        return
    entries = data.get("satisfied") or []
    if data.keys() - {"version", "satisfied"} or not isinstance(entries, list):
        document.error(1, "damaged musts ledger: it holds more than `version` and `satisfied`", _REMEDY)
        return
    for entry in entries:
        if isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in ("check", "scope_hash")):
            yield entry["check"], entry["scope_hash"]
        else:
            document.error(getattr(entry, "line", None), "damaged musts record: it lacks its check or hash", _REMEDY)


def read_ledger(reader: Reader, problems: list[Problem]) -> dict[str, list[str]]:
    """Gives the scope hashes that musts accepted for each check."""
    accepted: dict[str, list[str]] = defaultdict(list)
    for check, scope_hash in (*_read_folder(reader, problems), *_read_lock_file(reader, problems)):
        accepted[check].append(scope_hash)
    return accepted
