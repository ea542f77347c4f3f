"""The contract, `mission.yaml`, as it was at its last recorded revision, or at any other."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import Facts
from gatedeck.domain.model.definitions import Definitions, Mission, Problem
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.loader import HISTORY_FILE, MISSION_FILE, compiled
from gatedeck.domain.system.storage import SNAPSHOTS


def contract_of(definitions: Definitions) -> Mission | None:
    return next((mission for mission in definitions.missions if mission.file == MISSION_FILE), None)


def compile_content(facts: Facts, content: bytes) -> Mission | None:
    reader = Reader(facts.storage, {MISSION_FILE: content})
    found = contract_of(
        Definitions.decode(
            compiled(reader, facts.cache, "mission_spec.compile.compile_source", "earlier", MISSION_FILE)
        )
    )
    return None if found is None or found.broken else found


def _committed(facts: Facts, commit: str) -> bytes | None:
    return os.fsencode(facts.git.run("cat-file", "blob", blob)) if (blob := _blob_at(facts, commit)) else None


def _blob_at(facts: Facts, commit: str) -> str:
    return facts.git.resolve(f"{commit}:./{MISSION_FILE}")


def last_history_commit(facts: Facts) -> str:
    return facts.tree.remembered("history", lambda: facts.git.ask("log", "-1", "--format=%H", "--", HISTORY_FILE) or "")


def as_last_recorded(facts: Facts, history: Mapping[str, Any], current: Mission) -> Mission | None:
    """By the newest entry's snapshot; else as it was committed with the history. None if neither is there."""
    try:
        if history.get("snapshot") and (content := Reader(facts.storage).content(history["snapshot"])) is not None:
            return current if content == facts.storage.read(MISSION_FILE) else compile_content(facts, content)
    except UnreadableFileError:
        return None
    if HISTORY_FILE in facts.tree.dirty or not (commit := last_history_commit(facts)):
        return None
    is_untouched = facts.tree.remembered("contract", lambda: _blob_at(facts, commit) == _blob_at(facts, "HEAD"))
    if is_untouched and MISSION_FILE not in facts.tree.dirty:
        return current
    content = _committed(facts, commit)
    return None if content is None else compile_content(facts, content)


def unrecorded_change(facts: Facts, definitions: Definitions) -> Iterator[Problem]:
    current, history = contract_of(definitions), definitions.history
    if current is None or current.broken or not history.get("version"):
        return
    earlier = as_last_recorded(facts, history, current)
    if (earlier and earlier.digest != current.digest) or (current.version and current.version != history["version"]):
        message = f"the contract has changed since revision {history['version']}, with no entry in {HISTORY_FILE}"
        yield Problem("warning", MISSION_FILE, current.line, message, 'run `gatedeck record "why"`')


def snapshot_ending(version: str) -> str:
    safe = "".join(c if c.isalnum() or c in ".+-" else "-" for c in version)[:60]
    return f"_v{safe or 'none'}_mission.yaml"


def _contents_of_version(facts: Facts, version: str) -> Iterator[bytes | None]:
    """Newest first: its snapshots, today's file, and the commits in which the file names that version."""
    names = [name for name in facts.storage.names(SNAPSHOTS) if name.endswith(snapshot_ending(version))]
    for name in sorted(names, key=lambda name: (name[:10], len(name), name), reverse=True):
        yield facts.storage.read(f"{SNAPSHOTS}/{name}")
    if MISSION_FILE in facts.storage.names("."):
        yield facts.storage.read(MISSION_FILE)
    for commit in (facts.git.ask("log", "--format=%H", "--", MISSION_FILE) or "").split():
        if version.encode(errors="replace") in ((content := _committed(facts, commit)) or b""):
            yield content


def contract_at(facts: Facts, name: str) -> Mission:
    """`name` is a version of the contract, a git revision, or `.` for the working file."""
    for version in dict.fromkeys((name, name.removeprefix("v"))) if name[:2].strip("v")[:1].isdigit() else ():
        for content in _contents_of_version(facts, version):
            if content and (found := compile_content(facts, content)) and found.version == version:
                return found
    if name == ".":
        content = Reader(facts.storage).content(MISSION_FILE)
    elif commit := facts.git.resolve(f"{name}^{{commit}}"):
        content = _committed(facts, commit)
    else:
        raise GatedeckError(
            f"'{name}' is no git revision, and no snapshot or commit has that version of {MISSION_FILE}"
        )
    if content is None or (found := compile_content(facts, content)) is None:
        raise GatedeckError(f"{MISSION_FILE} is missing or invalid at {name}")
    return found
