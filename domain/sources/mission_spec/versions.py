"""The contract, `mission.yaml`, as it was at its last recorded revision, or at any other."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Definitions, Mission, Problem
from gatedeck.domain.model.paths import SNAPSHOTS
from gatedeck.domain.sources.common.compile_cache import compiled
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.mission_spec.format import HISTORY_FILE, MISSION_FILE, MissionSpec


def contract_of(definitions: Definitions) -> Mission | None:
    return next((mission for mission in definitions.missions if mission.file == MISSION_FILE), None)


def compile_content(checkout: Checkout, content: bytes) -> Mission | None:
    """Compiles other content in the contract's place. Gives None if that is invalid."""
    reader, compile = (
        Reader(checkout.storage, {MISSION_FILE: content}),
        partial(MissionSpec().compile, start=MISSION_FILE),
    )
    found = contract_of(Definitions.decode(compiled(reader, checkout.cache, "earlier contract", compile)))
    return None if found is None or found.broken else found


def _committed(checkout: Checkout, commit: str) -> bytes | None:
    return os.fsencode(checkout.git.run("cat-file", "blob", blob)) if (blob := _blob_at(checkout, commit)) else None


def _blob_at(checkout: Checkout, commit: str) -> str:
    return checkout.git.resolve(f"{commit}:./{MISSION_FILE}")


def last_history_commit(checkout: Checkout) -> str:
    return checkout.tree.remembered(
        "history", lambda: checkout.git.query("log", "-1", "--format=%H", "--", HISTORY_FILE) or ""
    )


def as_last_recorded(checkout: Checkout, history: Mapping[str, Any], current: Mission) -> Mission | None:
    """By the newest entry's snapshot; else as it was committed with the history. None if neither is there."""
    try:
        if history.get("snapshot") and (content := Reader(checkout.storage).content(history["snapshot"])) is not None:
            return current if content == checkout.storage.read(MISSION_FILE) else compile_content(checkout, content)
    except UnreadableFileError:
        return None
    if HISTORY_FILE in checkout.tree.dirty or not (commit := last_history_commit(checkout)):
        return None
    is_untouched = checkout.tree.remembered(
        "contract", lambda: _blob_at(checkout, commit) == _blob_at(checkout, "HEAD")
    )
    if is_untouched and MISSION_FILE not in checkout.tree.dirty:
        return current
    content = _committed(checkout, commit)
    return None if content is None else compile_content(checkout, content)


def unrecorded_change(checkout: Checkout, definitions: Definitions) -> Iterator[Problem]:
    current, history = contract_of(definitions), definitions.history
    if current is None or current.broken or not history.get("version"):
        return
    earlier = as_last_recorded(checkout, history, current)
    if (earlier and earlier.digest != current.digest) or (current.version and current.version != history["version"]):
        message = f"the contract has changed since revision {history['version']}, with no entry in {HISTORY_FILE}"
        yield Problem("warning", MISSION_FILE, current.line, message, 'run `gatedeck record "why"`')


def snapshot_ending(version: str) -> str:
    safe = "".join(c if c.isalnum() or c in ".+-" else "-" for c in version)[:60]
    return f"_v{safe or 'none'}_mission.yaml"


def _contents_of_version(checkout: Checkout, version: str) -> Iterator[bytes | None]:
    """Newest first: its snapshots, today's file, and the commits in which the file names that version."""
    names = [name for name in checkout.storage.names(SNAPSHOTS) if name.endswith(snapshot_ending(version))]
    for name in sorted(names, key=lambda name: (name[:10], len(name), name), reverse=True):
        yield checkout.storage.read(f"{SNAPSHOTS}/{name}")
    if MISSION_FILE in checkout.storage.names("."):
        yield checkout.storage.read(MISSION_FILE)
    for commit in (checkout.git.query("log", "--format=%H", "--", MISSION_FILE) or "").split():
        if version.encode(errors="replace") in ((content := _committed(checkout, commit)) or b""):
            yield content


def contract_at(checkout: Checkout, name: str) -> Mission:
    """`name` is a version of the contract, a git revision, or `.` for the working file."""
    for version in dict.fromkeys((name, name.removeprefix("v"))) if name[:2].strip("v")[:1].isdigit() else ():
        for content in _contents_of_version(checkout, version):
            if content and (found := compile_content(checkout, content)) and found.version == version:
                return found
    if name == ".":
        content = Reader(checkout.storage).content(MISSION_FILE)
    elif commit := checkout.git.resolve(f"{name}^{{commit}}"):
        content = _committed(checkout, commit)
    else:
        raise GatedeckError(
            f"'{name}' is no git revision, and no snapshot or commit has that version of {MISSION_FILE}"
        )
    if content is None or (found := compile_content(checkout, content)) is None:
        raise GatedeckError(f"{MISSION_FILE} is missing or invalid at {name}")
    return found
