"""The scope hash that musts would give a check today, to compare with what its ledger holds."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.definitions import Gate, Glob
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.scope import Scope

_OURS = ("mission.yaml", "mission-history.yaml")
_NEVER_HASHED = Glob("", r"^\.mission/|(^|/)(\.musts|node_modules|target|DerivedData|xcuserdata|bazel-[^/]*)(/|$)", "")


class RecordedPasses(NamedTuple):
    """A gate's `result_details`: the scope hashes that musts accepted, and what goes into one apart from the files."""

    hashes: Sequence[str]
    endings: Sequence[Sequence[str]]
    # Rows of `Glob`.
    ignored: Sequence[Sequence[Any]]


class _MustsScope(Scope):
    """Manifests count as ordinary files here, and more names are ignored than in the gate's own scope."""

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
    """`ending` is the declaration's hash, the implementer's, and the carved-out manifests."""
    normal = {unicodedata.normalize("NFC", path).lower(): found for path, found in file_digests.items()}
    files = sorted(terminated(pair) for pair in normal.items())
    return blake3_of(*files, terminated(ending))


def _hashes_now(checkout: Checkout, scope: Scope, endings: Sequence[Sequence[str]]) -> list[str]:
    known = checkout.memo("blake3")
    ignored = set(checkout.git.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard").split("\0"))
    digests = {}
    for path, entry in checkout.tree.files(scope).items():
        if entry.startswith("100") and path not in ignored:
            if known.get(entry) is None:
                found = checkout.find(path, read=True)
                known.put(entry, blake3_of(found.content or b"" if found else b""))
            digests[path] = known.get(entry)
    # Our files may have come after musts' record, or before it.
    file_sets = [{path: found for path, found in digests.items() if path not in _OURS}, digests]
    return [scope_hash(files, ending) for files in file_sets for ending in endings]


def recorded_for_today(gate: Gate, checkout: Checkout) -> bool:
    recorded = RecordedPasses._make(gate.notes.result_details)
    scope = _MustsScope(gate, recorded)
    key = digest(checkout.tree.fingerprint(scope).digest, recorded.endings)[:24]
    memo = checkout.memo("musts")
    if memo.get(key) is None:
        memo.put(key, _hashes_now(checkout, scope, recorded.endings))
    return not set(memo.get(key)).isdisjoint(recorded.hashes)
