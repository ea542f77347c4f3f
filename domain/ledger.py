"""The records of a workspace, found by their file names and opened only when relied on."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from .model import Problem
from .records import RUN, Record, UnreadableRecordError, parse, stem
from .storage import LEDGER, STATE, Storage

# This checkout's own copy of every run and every refusal. It outlives `git clean` and the pruning of
# the ledger, so a failure is not forgotten and a reverted file finds its result again.
JOURNAL = f"{STATE}/journal"


class Entry(NamedTuple):
    """What a record's file name says. Entries sort from oldest to newest."""

    sequence: int
    id: str
    kind: str
    binding: str
    folder: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"


class DamagedRecordError(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(f"{problem.file} is damaged")
        self.problem = problem


class Ledger:
    """The ledger as it stood when first read. `opened` spares a long-lived caller from parsing twice."""

    def __init__(self, storage: Storage, opened: dict[tuple[str, int], Record], lost: Mapping[str, str] = {}) -> None:
        """`lost` names records that are gone from the ledger, each with the folder that has its copy."""
        self._storage, self._opened, self._lost = storage, opened, lost
        self._included: dict[str, Record] = {}
        self._retired: dict[str, int] = {}
        self._entries: dict[str, list[Entry]] = {}
        self.problems: dict[str, Problem] = {}

    def include(self, records: Iterable[Record]) -> None:
        """Count these too, though they are in no folder here. Call it before anything is read."""
        self._included |= {record.file_name: record for record in records}
        self._lost = {**self._lost, **dict.fromkeys(self._included, LEDGER)}

    @cached_property
    def _names(self) -> dict[str, dict[str, str]]:
        """For each subject's stem, its file names and their folders."""
        index: dict[str, dict[str, str]] = defaultdict(dict)
        for name, folder in self._lost.items():
            index[name.partition(".")[0]][name] = folder
        for folder in (JOURNAL, LEDGER):
            for name in self._storage.names(folder):
                if name.endswith(".json") and not name.startswith("."):
                    index[name.partition(".")[0]][name] = folder
        return index

    def _entries_of(self, subject_stem: str) -> list[Entry]:
        if subject_stem not in self._entries:
            found = []
            for name, folder in self._names.get(subject_stem, {}).items():
                parts = name.split(".")
                if len(parts) == 6 and parts[1].isdecimal():
                    found.append(Entry(int(parts[1]), parts[4], parts[2], parts[3], folder, name))
                else:
                    self._damaged(f"{folder}/{name}", "its name is not a record's")
            self._entries[subject_stem] = sorted(found)
        return self._entries[subject_stem]

    def entries(self, subject: str, *kinds: str, bound_to: Collection[str] | None = None) -> list[Entry]:
        return [
            entry
            for entry in (self._entries_of(stem(subject)) if self._names else ())
            if (not kinds or entry.kind in kinds)
            and (bound_to is None or entry.binding in bound_to)
            and (entry.sequence > self._retired.get(subject, 0) or entry.kind == RUN)
        ]

    def last_sequence(self, subject: str) -> int:
        return max((entry.sequence for entry in self._entries_of(stem(subject))), default=0)

    def retire(self, sequences: Mapping[str, int]) -> None:
        """From now on `entries` leaves out each subject's records up to this one. A run is still a run."""
        self._retired |= sequences

    def records(self, subject: str, *kinds: str, bound_to: Collection[str] | None = None) -> list[Record]:
        """Oldest first. Raises DamagedRecordError, since the damaged one may be the one that decides."""
        return [self.open(entry) for entry in self.entries(subject, *kinds, bound_to=bound_to)]

    def readable(self, entries: Iterable[Entry]) -> Iterator[Record]:
        """For listings. Damage is left out here, and named in `problems`."""
        for entry in entries:
            try:
                yield self.open(entry)
            except DamagedRecordError:
                continue

    def everything(self, kind: str = "") -> Iterator[Entry]:
        for subject_stem, names in self._names.items() if not kind or self.has_kind(kind) else ():
            if not kind or any(f".{kind}." in name for name in names):
                yield from (entry for entry in self._entries_of(subject_stem) if kind in ("", entry.kind))

    @property
    def is_empty(self) -> bool:
        return not self._names

    @cached_property
    def _all_names(self) -> str:
        return " ".join(name for names in self._names.values() for name in names)

    def has_kind(self, kind: str) -> bool:
        return f".{kind}." in self._all_names

    def entries_of_others(self, stems: Collection[str]) -> Iterator[list[Entry]]:
        """The entries of each subject that is not one of these."""
        return (self._entries_of(subject_stem) for subject_stem in self._names if subject_stem not in stems)

    def open(self, entry: Entry) -> Record:
        if entry.name in self._included:
            return self._included[entry.name]
        try:
            key = (entry.path, os.stat(self._storage.path(entry.path)).st_ctime_ns)
            if key not in self._opened:
                record = parse(self._storage.read(entry.path))
                if record.file_name != entry.name:
                    raise UnreadableRecordError("it was renamed, or copied from another gate")
                self._opened[key] = record
        except UnreadableRecordError as error:
            raise DamagedRecordError(self._damaged(entry.path, str(error))) from None
        except OSError as error:
            # A run in another process may have just moved it out of the ledger.
            if entry.folder == LEDGER and os.path.exists(self._storage.path(f"{JOURNAL}/{entry.name}")):
                return self.open(entry._replace(folder=JOURNAL))
            raise DamagedRecordError(self._damaged(entry.path, str(error.strerror))) from None
        return self._opened[key]

    def _damaged(self, path: str, cause: str) -> Problem:
        remedy = "restore it with `git restore`, or delete it and record the result again"
        self.problems[path] = Problem("error", path, None, f"damaged record: {cause}", remedy)
        return self.problems[path]
