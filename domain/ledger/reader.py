"""The records of a workspace, found by their file names and opened only when relied on."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.ledger.index import Index, index_of, read_index
from gatedeck.domain.ledger.record_cache import Bundle, Key
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.model.paths import LEDGER, STATE
from gatedeck.domain.model.records import RUN, Record, UnreadableRecordError, parse, stem
from gatedeck.domain.system.storage import Storage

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

    def __init__(self, storage: Storage, opened: dict[Key, Record]) -> None:
        self._storage, self._bundle = storage, Bundle(storage, opened)
        self._included: dict[str, Record] = {}
        self._retired: dict[str, int] = {}
        self._entries: dict[tuple[str, tuple[str, ...] | None], list[Entry]] = {}
        self.problems: dict[str, Problem] = {}

    @cached_property
    def _indexes(self) -> list[Index]:
        """Where a record is in several folders, the last of these counts."""
        every = (read_index(self._storage, folder) for folder in (JOURNAL, LEDGER))
        return [index for index in every if index.names or index.odd]

    def read_names(self) -> int:
        """Now, not when they are first needed. Gives the number of folders that have any."""
        return len(self._indexes)

    def recover(self, lost: Mapping[str, str]) -> None:
        """Before any record is asked for: count these too, each from the folder that has its copy."""
        for folder in set(lost.values()):
            self._indexes.insert(0, index_of(folder, (name for name in lost if lost[name] == folder)))

    def include(self, records: Iterable[Record]) -> None:
        """Likewise for records that are in no folder here."""
        self._included |= {record.file_name: record for record in records}
        self.recover(dict.fromkeys(self._included, LEDGER))

    @cached_property
    def stems(self) -> list[str]:
        return sorted({subject_stem for index in self._indexes for subject_stem in (*index.names, *index.odd)})

    def _parsed(self, subject_stem: str, names_in: Callable[[Index], Iterable[str]]) -> list[Entry]:
        folders: dict[str, str] = {}
        for index in self._indexes:
            folders |= dict.fromkeys((*names_in(index), *index.odd.get(subject_stem, ())), index.folder)
        found = []
        for name, folder in folders.items():
            parts = name.split(".")
            if len(parts) == 6 and parts[1].isdecimal():
                found.append(Entry(int(parts[1]), parts[4], parts[2], parts[3], folder, name))
            elif name:
                self._damaged(f"{folder}/{name}", "its name is not a record's")
        return sorted(found)

    def _holding(self, subject_stem: str, parts: tuple[str, ...] | None) -> list[Entry]:
        if (subject_stem, parts) not in self._entries:
            self._entries[subject_stem, parts] = self._parsed(
                subject_stem, lambda one: one.holding(subject_stem, parts)
            )
        return self._entries[subject_stem, parts]

    def _is_in_force(self, subject: str, entry: Entry) -> bool:
        return entry.sequence > self._retired.get(subject, 0) or entry.kind == RUN

    def entries(self, subject: str, *kinds: str, bound_to: Collection[str] | None = None) -> list[Entry]:
        """Oldest first."""
        if not self._indexes:
            return []
        return [
            entry
            for entry in self._holding(stem(subject), (kinds or None) if bound_to is None else tuple(bound_to))
            if (not kinds or entry.kind in kinds)
            and (bound_to is None or entry.binding in bound_to)
            and self._is_in_force(subject, entry)
        ]

    def ever_recorded(self, subject: str, kind: str, *, bound_to: str) -> list[Entry]:
        """Like `entries`, but with those that `retire` has hidden."""
        return [entry for entry in self._holding(stem(subject), (kind,)) if entry.binding == bound_to]

    def share_runs(self, other: Storage, subjects: Collection[str]) -> None:
        """Counts too the runs of these gates that are in another worktree's journal."""
        theirs = read_index(other, JOURNAL)
        names = (name for subject in subjects for name in theirs.holding(stem(subject), (RUN,)))
        self._indexes.insert(0, index_of(os.path.relpath(other.path(JOURNAL), self._storage.root), names))
        self._entries.clear()

    def newest_of(self, subject_stem: str, *kinds: str) -> list[Entry]:
        """The last entry in each folder, oldest first."""
        return self._parsed(subject_stem, lambda index: [index.newest(subject_stem, kinds)])

    def last(self, subject: str, *kinds: str) -> list[Entry]:
        """The last of `entries`, if there is one, without going through the others."""
        found = self.newest_of(stem(subject), *kinds)[-1:] if self._indexes else []
        return [entry for entry in found if self._is_in_force(subject, entry)]

    def last_sequence(self, subject: str) -> int:
        return max((entry.sequence for entry in self.newest_of(stem(subject))), default=0)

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
        stems = sorted({one for index in self._indexes for one in index.kinds.get(kind, ())}) if kind else self.stems
        for subject_stem in stems:
            yield from self._holding(subject_stem, (kind,) if kind else None)

    def has_kind(self, kind: str) -> bool:
        return any(kind in index.kinds for index in self._indexes)

    def open(self, entry: Entry) -> Record:
        if entry.name in self._included:
            return self._included[entry.name]
        try:
            path = entry.path
            key = (path, os.stat(self._storage.path(path)).st_ctime_ns)
            if (record := self._bundle.get(key)) is None:
                record = parse(self._storage.read(path))
                if record.file_name != entry.name:
                    raise UnreadableRecordError("it was renamed, or copied from another gate")
                self._bundle.put(key, record)
        except UnreadableRecordError as error:
            raise DamagedRecordError(self._damaged(entry.path, str(error))) from None
        except OSError as error:
            # A run in another process may have just moved it out of the ledger.
            if entry.folder == LEDGER and os.path.exists(self._storage.path(f"{JOURNAL}/{entry.name}")):
                return self.open(entry._replace(folder=JOURNAL))
            raise DamagedRecordError(self._damaged(entry.path, str(error.strerror))) from None
        return record

    def save(self) -> None:
        """Keep what was read, for the next look."""
        self._bundle.save()

    def _damaged(self, path: str, cause: str) -> Problem:
        remedy = "restore it with `git restore`, or delete it and record the result again"
        self.problems[path] = Problem("error", path, None, f"damaged record: {cause}", remedy)
        return self.problems[path]
