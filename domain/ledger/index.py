"""Indexes the names in a folder of records by subject.

The names are kept as text, because searching it is far faster than parsing it.
"""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from operator import methodcaller
from typing import NamedTuple

from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import SETTLED_NS, Storage, lstat

# Fewer names than this are listed as quickly as a cache is read.
_WORTH_CACHING = 1000
_DOTS_IN_RECORD_NAME = 5


class Index(NamedTuple):
    """The file names in a folder of records.

    For each subject's stem, `names` has its records' names, one a line and oldest first, and `odd` has the names that
    belong to no record. `kinds` has the stems that have a record of each kind.
    """

    folder: str
    names: dict[str, str]
    odd: dict[str, list[str]]
    kinds: dict[str, list[str]]

    def holding(self, subject_stem: str, parts: Collection[str] | None) -> Iterator[str]:
        """Gives the names that contain one of these kinds or bindings, or all names if `parts` is None."""
        text = self.names.get(subject_stem, "")
        if parts is None:
            yield from text.split("\n")[:-1]
        else:
            for part in parts:
                end = 0
                while (at := text.find(f".{part}.", end)) >= 0:
                    start = text.rfind("\n", 0, at) + 1
                    end = text.index("\n", at)
                    yield text[start:end]

    def newest(self, subject_stem: str, kinds: Collection[str]) -> str:
        text = self.names.get(subject_stem, "")
        markers = [f".{kind}." for kind in kinds] or ["."]
        at = max(text.rfind(marker) for marker in markers)
        if at < 0:
            return ""
        start = text.rfind("\n", 0, at) + 1
        return text[start : text.index("\n", at)]


def index_of(folder: str, names: Iterable[str]) -> Index:
    groups: dict[str, list[str]] = defaultdict(list)
    odd: dict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        if name.endswith(".json") and name[0] != ".":
            subject_stem = name.partition(".")[0]
            if name.count(".") == _DOTS_IN_RECORD_NAME and "\n" not in name:
                groups[subject_stem].append(name)
            else:
                odd[subject_stem].append(name)
    for subject_stem, group in groups.items():
        # A longer sequence number is a later one.
        group.sort(key=methodcaller("find", ".", len(subject_stem) + 1))
    texts = {subject_stem: "\n".join(group) + "\n" for subject_stem, group in groups.items()}
    kinds = defaultdict(list)
    for subject_stem, text in texts.items():
        for kind in set(re.findall(r"\.\d+\.([a-z-]+)\.", text)):
            kinds[kind].append(subject_stem)
    return Index(folder, texts, odd, dict(kinds))


def read_index(storage: Storage, folder: str) -> Index:
    found = lstat(storage.path(f"{folder}/."))
    if found is None:
        return Index(folder, {}, {}, {})
    cache = Cache(storage)
    name = f"names-{folder.rpartition('/')[2]}"
    key = f"{found.st_ino} {found.st_ctime_ns}"
    if known := cache.get(name, key):
        return Index(*known)
    is_settled = found.st_ctime_ns < time.time_ns() - SETTLED_NS
    names = storage.names(folder)
    index = index_of(folder, names)
    if is_settled and len(names) >= _WORTH_CACHING:
        cache.put(name, key, index)
    return index
