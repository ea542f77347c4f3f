"""The names in a folder of records, by subject. They are kept as text, which is searched far faster than parsed."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from operator import methodcaller
from typing import NamedTuple

from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import SETTLED_NS, Storage, lstat

# Fewer names than this are listed as quickly as a cache is read.
_MANY = 1000


class Index(NamedTuple):
    """For each subject's stem: its records' names, a line each and oldest first; and names that are no record's.

    `kinds` has the stems that have a record of each kind.
    """

    folder: str
    names: dict[str, str]
    odd: dict[str, list[str]]
    kinds: dict[str, list[str]]

    def holding(self, subject_stem: str, parts: Collection[str] | None) -> Iterator[str]:
        """The names that have one of these kinds or bindings; without any, all."""
        text = self.names.get(subject_stem, "")
        if parts is None:
            yield from text.split("\n")[:-1]
        for part in parts or ():
            at = 0
            while (at := text.find(f".{part}.", at)) >= 0:
                yield text[text.rfind("\n", 0, at) + 1 : (at := text.index("\n", at))]

    def newest(self, subject_stem: str, kinds: Collection[str]) -> str:
        text = self.names.get(subject_stem, "")
        at = max(text.rfind(part) for part in [f".{kind}." for kind in kinds] or ["."])
        return text[text.rfind("\n", 0, at) + 1 : text.index("\n", at)] if at >= 0 else ""


def index_of(folder: str, names: Iterable[str]) -> Index:
    groups: dict[str, list[str]] = defaultdict(list)
    odd: dict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        if name.endswith(".json") and name[0] != ".":
            (groups if name.count(".") == 5 and "\n" not in name else odd)[name.partition(".")[0]].append(name)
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
    cache, name, key = Cache(storage), f"names-{folder.rpartition('/')[2]}", f"{found.st_ino} {found.st_ctime_ns}"
    if known := cache.get(name, key):
        return Index(*known)
    is_settled = found.st_ctime_ns < time.time_ns() - SETTLED_NS
    index = index_of(folder, names := storage.names(folder))
    if is_settled and len(names) >= _MANY:
        cache.put(name, key, index)
    return index
