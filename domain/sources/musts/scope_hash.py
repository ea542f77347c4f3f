"""Computes the scope hash that musts would give a check on the current files, to compare with its ledger."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Gate, Glob
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.scope import Scope

_MISSION_FILES = ("mission.yaml", "mission-history.yaml")
# Git's modes for regular files, 100644 and 100755, start with this.
_REGULAR_FILE_MODE = "100"
_MEMO_KEY_LENGTH = 24
_NEVER_HASHED = Glob("", r"^\.mission/|(^|/)(\.musts|node_modules|target|DerivedData|xcuserdata|bazel-[^/]*)(/|$)", "")


class RecordedPasses(NamedTuple):
    """Serves as a gate's `result_details`: the scope hashes that musts accepted, and their inputs other than files."""

    hashes: Sequence[str]
    endings: Sequence[Sequence[str]]
    # Rows of `Glob`.
    ignored: Sequence[Sequence[Any]]


class _MustsScope(Scope):
    """Selects the files that musts hashes. It includes manifests, and ignores more names than the gate's scope."""

    def __init__(self, gate: Gate, recorded: RecordedPasses) -> None:
        super().__init__(
            Metadata([]), gate.paths, (*map(Glob._make, recorded.ignored), *gate.exclude_paths, _NEVER_HASHED)
        )


def blake3_of(*parts: bytes) -> str:
    from blake3 import blake3

    return blake3(b"".join(parts)).hexdigest()


def terminated(texts: Iterable[str]) -> bytes:
    return b"".join(text.encode(errors="surrogateescape") + b"\0" for text in texts)


def scope_hash(file_digests: Mapping[str, str], ending: Iterable[str]) -> str:
    """Hashes the files and then `ending`: the declaration's hash, the implementer's, and the carved-out manifests."""
    normal = {unicodedata.normalize("NFC", path).lower(): found for path, found in file_digests.items()}
    files = sorted(terminated(pair) for pair in normal.items())
    return blake3_of(*files, terminated(ending))


def _current_hashes(checkout: Checkout, scope: Scope, endings: Sequence[Sequence[str]]) -> list[str]:
    known = checkout.memo("blake3")
    ignored = set(checkout.git.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard").split("\0"))
    digests = {}
    for path, entry in checkout.tree.files(scope).items():
        if entry.startswith(_REGULAR_FILE_MODE) and path not in ignored:
            if known.get(entry) is None:
                found = checkout.find(path, read=True)
                content = found.content if found else None
                known.put(entry, blake3_of(content or b""))
            digests[path] = known.get(entry)
    # The mission files may have been added before or after musts' record, so both cases are hashed.
    file_sets = [{path: found for path, found in digests.items() if path not in _MISSION_FILES}, digests]
    return [scope_hash(files, ending) for files in file_sets for ending in endings]


def matches_current_files(gate: Gate, checkout: Checkout) -> bool:
    """Tells whether musts accepted one of the hashes that the current files give."""
    recorded = RecordedPasses._make(gate.notes.result_details)
    scope = _MustsScope(gate, recorded)
    if checkout.tree.absent_in(scope):
        return False
    key = digest(checkout.tree.fingerprint(scope).digest, recorded.endings)[:_MEMO_KEY_LENGTH]
    memo = checkout.memo("musts")
    if memo.get(key) is None:
        memo.put(key, _current_hashes(checkout, scope, recorded.endings))
    return not set(memo.get(key)).isdisjoint(recorded.hashes)
