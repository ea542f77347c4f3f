"""Which files a gate is about: patterns, bookkeeping, and the fences of sibling sub-missions."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import Glob, Globs, Mission
from gatedeck.domain.model.metadata import Metadata


def search_prefix(beginning: str) -> str:
    """For `Glob.prefix`. It stops before any letter whose case is not simple."""
    return re.split(r"[^\x00-\x7f]", beginning)[0].lower()


def folder_glob(folder: str) -> Glob:
    start = f"{folder}/" if folder else ""
    return Glob(f"{start}**", f"^{re.escape(start)}", search_prefix(start))


@cache
def _matcher(regex: str) -> Callable[[str], object]:
    return re.compile(regex, re.DOTALL).search


def last_match(globs: Iterable[Glob], path: str) -> Glob | None:
    """The last pattern that matches, which has the final word."""
    found, folded = None, path.lower()
    for glob in globs:
        if folded.startswith(glob.prefix) and _matcher(glob.regex)(path):
            found = glob
    return found


def matches(globs: Iterable[Glob], path: str) -> bool:
    glob = last_match(globs, path)
    return glob is not None and not glob.negated


def matches_explicitly(globs: Globs, path: str, metadata: Metadata) -> bool:
    """Like `matches`, but a wildcard alone does not reach bookkeeping."""
    if mention := metadata.name_of(path):
        return matches((glob for glob in globs if glob.negated or mention in glob.text), path)
    return matches(globs, path)


# How many files there are, and the sum of their hashes. A sum can be brought up to date from the
# changed files alone, so a fingerprint costs no more in a large tree than in a small one.
Total = tuple[int, int]


class Listing:
    """Files with their entries, to be searched by prefix."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.entries = entries
        self._paths = sorted(entries, key=str.lower)
        self._weights: dict[str, int] = {}

    def under(self, prefixes: Sequence[str]) -> Iterator[str]:
        paths = self._paths
        for prefix in prefixes if paths else ():
            start = bisect_left(paths, prefix, key=str.lower)
            yield from paths[start : bisect_left(paths, prefix + "\U0010ffff", start, key=str.lower)]

    def total(self, paths: Iterable[str]) -> Total:
        count = weight = 0
        for path in paths:
            if path not in self._weights:
                line = f"{self.entries[path]} {path}".encode(errors="surrogateescape")
                self._weights[path] = int.from_bytes(hashlib.shake_256(line).digest(128))
            count += 1
            weight += self._weights[path]
        return count, weight


class Scope:
    """The files that `paths` names, or all but bookkeeping, less `exclude_paths`."""

    def __init__(self, metadata: Metadata, paths: Globs = (), exclude_paths: Globs = ()) -> None:
        self._metadata = metadata
        self.paths, self.exclude_paths = paths, exclude_paths
        rules = [[(glob.regex, glob.negated, glob.text) for glob in globs] for globs in (paths, exclude_paths)]
        self.key = hashlib.sha256(ascii((metadata.key, rules)).encode()).hexdigest()[:20]

    def __contains__(self, path: str) -> bool:
        included = (
            matches_explicitly(self.paths, path, self._metadata) if self.paths else not self._metadata.name_of(path)
        )
        return included and not (self.exclude_paths and matches(self.exclude_paths, path))

    @cached_property
    def _prefixes(self) -> list[str]:
        shortest: list[str] = []
        for prefix in sorted({glob.prefix for glob in self.paths if not glob.negated}) or [""]:
            if not (shortest and prefix.startswith(shortest[-1])):
                shortest.append(prefix)
        return shortest

    def select(self, listing: Listing) -> Iterator[str]:
        return (path for path in listing.under(self._prefixes) if path in self)

    def total(self, listing: Listing) -> Total:
        return listing.total(self.select(listing))


class Fences:
    """Whose fences hold a path, as one bit for each of the mission's sub-missions."""

    def __init__(self, mission: Mission, shared_in_project: Globs) -> None:
        self._mission, self._shared_in_project = mission, shared_in_project
        self._holders: dict[str, int] = {}
        self._groups: dict[tuple[Listing, str], dict[int, Total]] = {}

    @cached_property
    def key(self) -> str:
        return digest(
            self._mission.shared_paths, self._shared_in_project, [sub.fence for sub in self._mission.sub_missions]
        )[:16]

    @cached_property
    def _by_folder(self) -> dict[str, set[int]]:
        index: dict[str, set[int]] = defaultdict(set)
        for position, sub in enumerate(self._mission.sub_missions):
            for glob in sub.fence or ():
                index[glob.prefix.rpartition("/")[0]].add(position)
        return index

    def containing(self, path: str) -> int:
        """Zero for a path that is in no fence, or is shared by all."""
        if path not in self._holders:
            bits, folder, subs = 0, path.lower(), self._mission.sub_missions
            while folder:
                folder = folder.rpartition("/")[0]
                for position in self._by_folder.get(folder, ()):
                    bits |= matches(subs[position].fence or (), path) << position
            is_shared = matches(self._mission.shared_paths, path) or matches(self._shared_in_project, path)
            self._holders[path] = 0 if is_shared else bits
        return self._holders[path]

    def totals(self, listing: Listing, within: Scope) -> dict[int, Total]:
        """One pass over the files serves every sub-mission."""
        if (listing, within.key) not in self._groups:
            groups = defaultdict(list)
            for path in within.select(listing):
                groups[self.containing(path)].append(path)
            self._groups[listing, within.key] = {bits: listing.total(paths) for bits, paths in groups.items()}
        return self._groups[listing, within.key]


class SubMissionScope(Scope):
    """The default for a sub-mission's gate: all but the fences of siblings that it does not rest on."""

    def __init__(self, metadata: Metadata, fences: Fences, upstream: str, exclude_paths: Globs) -> None:
        super().__init__(metadata, (), exclude_paths)
        self._whole = Scope(metadata, (), exclude_paths)
        self._fences, self._upstream = fences, int(upstream, 16)
        self.key += f"{fences.key}{upstream}"

    def _keeps(self, holders: int) -> bool:
        return not holders or bool(holders & self._upstream)

    def __contains__(self, path: str) -> bool:
        return self._keeps(self._fences.containing(path)) and path in self._whole

    def total(self, listing: Listing) -> Total:
        kept = [total for bits, total in self._fences.totals(listing, self._whole).items() if self._keeps(bits)]
        return sum(count for count, _ in kept), sum(weight for _, weight in kept)
