"""Finds earlier versions of the contract, `mission.yaml`: at its last recorded revision, or at any other."""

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

_MAX_VERSION_LENGTH = 60
_DATE_LENGTH = len("YYYY-MM-DD")


def contract_of(definitions: Definitions) -> Mission | None:
    return next((mission for mission in definitions.missions if mission.file == MISSION_FILE), None)


def compile_content(checkout: Checkout, content: bytes) -> Mission | None:
    """Compiles other content in the contract's place. Gives None if that is invalid."""
    reader = Reader(checkout.storage, {MISSION_FILE: content})
    compile = partial(MissionSpec().compile, start=MISSION_FILE)
    contract = contract_of(Definitions.decode(compiled(reader, checkout.cache, "earlier contract", compile)))
    if contract is None or contract.broken:
        return None
    return contract


def _content_at(checkout: Checkout, commit: str) -> bytes | None:
    blob = _blob_at(checkout, commit)
    if not blob:
        return None
    return os.fsencode(checkout.git.run("cat-file", "blob", blob))


def _blob_at(checkout: Checkout, commit: str) -> str:
    return checkout.git.resolve(f"{commit}:./{MISSION_FILE}")


def last_history_commit(checkout: Checkout) -> str:
    return checkout.tree.remembered(
        "history", lambda: checkout.git.query("log", "-1", "--format=%H", "--", HISTORY_FILE) or ""
    )


def as_last_recorded(checkout: Checkout, history: Mapping[str, Any], current: Mission) -> Mission | None:
    """Gives the contract as it was at the newest entry of the history.

    That is the entry's snapshot, or else the contract that was committed with the history. Gives None if there is
    neither.
    """
    try:
        if history.get("snapshot"):
            snapshot = Reader(checkout.storage).content(history["snapshot"])
            if snapshot is not None:
                if snapshot == checkout.storage.read(MISSION_FILE):
                    return current
                return compile_content(checkout, snapshot)
    except UnreadableFileError:
        return None
    if HISTORY_FILE in checkout.tree.dirty:
        return None
    commit = last_history_commit(checkout)
    if not commit:
        return None
    is_untouched = checkout.tree.remembered(
        "contract", lambda: _blob_at(checkout, commit) == _blob_at(checkout, "HEAD")
    )
    if is_untouched and MISSION_FILE not in checkout.tree.dirty:
        return current
    content = _content_at(checkout, commit)
    if content is None:
        return None
    return compile_content(checkout, content)


def unrecorded_change(checkout: Checkout, definitions: Definitions) -> Iterator[Problem]:
    current = contract_of(definitions)
    history = definitions.history
    if current is None or current.broken or not history.get("version"):
        return
    earlier = as_last_recorded(checkout, history, current)
    terms_differ = earlier and earlier.digest != current.digest
    version_differs = current.version and current.version != history["version"]
    if terms_differ or version_differs:
        message = f"the contract has changed since revision {history['version']}, with no entry in {HISTORY_FILE}"
        yield Problem("warning", MISSION_FILE, current.line, message, 'run `gatedeck record "why"`')


def snapshot_ending(version: str) -> str:
    safe = "".join(c if c.isalnum() or c in ".+-" else "-" for c in version)[:_MAX_VERSION_LENGTH]
    return f"_v{safe or 'none'}_mission.yaml"


def _contents_of_version(checkout: Checkout, version: str) -> Iterator[bytes | None]:
    """Yields the contents that may have this version, newest first.

    They are its snapshots, the current file, and the commits in which the file names that version.
    """
    names = [name for name in checkout.storage.names(SNAPSHOTS) if name.endswith(snapshot_ending(version))]
    for name in sorted(names, key=lambda name: (name[:_DATE_LENGTH], len(name), name), reverse=True):
        yield checkout.storage.read(f"{SNAPSHOTS}/{name}")
    if MISSION_FILE in checkout.storage.names("."):
        yield checkout.storage.read(MISSION_FILE)
    for commit in (checkout.git.query("log", "--format=%H", "--", MISSION_FILE) or "").split():
        content = _content_at(checkout, commit)
        if version.encode(errors="replace") in (content or b""):
            yield content


def _contract_with_version(checkout: Checkout, version: str) -> Mission | None:
    for content in _contents_of_version(checkout, version):
        if not content:
            continue
        contract = compile_content(checkout, content)
        if contract and contract.version == version:
            return contract
    return None


def contract_at(checkout: Checkout, name: str) -> Mission:
    """Gives the contract at `name`, which is one of its versions, a git revision, or `.` for the working file."""
    looks_like_version = name.removeprefix("v")[:1].isdigit()
    if looks_like_version:
        for version in dict.fromkeys((name, name.removeprefix("v"))):
            if contract := _contract_with_version(checkout, version):
                return contract
    if name == ".":
        content = Reader(checkout.storage).content(MISSION_FILE)
    elif commit := checkout.git.resolve(f"{name}^{{commit}}"):
        content = _content_at(checkout, commit)
    else:
        raise GatedeckError(
            f"'{name}' is no git revision, and no snapshot or commit has that version of {MISSION_FILE}"
        )
    if content is not None:
        contract = compile_content(checkout, content)
        if contract is not None:
            return contract
    raise GatedeckError(f"{MISSION_FILE} is missing or invalid at {name}")
