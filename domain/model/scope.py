"""Decides which files a gate is about, from patterns, metadata and the fences of sibling sub-missions."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import Globs, Mission
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.patterns import matches, matches_all_inside, matches_explicitly, may_match_inside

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
        if not paths:
            return
        for prefix in prefixes:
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
    """The files that `paths` names, or else all that are not metadata. It leaves out `exclude_paths`."""

    def __init__(self, metadata: Metadata, paths: Globs = (), exclude_paths: Globs = ()) -> None:
        self._metadata = metadata
        self.paths, self.exclude_paths = paths, exclude_paths
        rules = [[(glob.regex, glob.negated, glob.text) for glob in globs] for globs in (paths, exclude_paths)]
        self.key = hashlib.sha256(ascii((metadata.key, rules)).encode()).hexdigest()[:20]

    def __contains__(self, path: str) -> bool:
        if self.paths:
            included = matches_explicitly(self.paths, path, self._metadata)
        else:
            included = not self._metadata.name_of(path)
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
    """Finds the fences that contain a path, as one bit for each of the mission's sub-missions."""

    def __init__(self, mission: Mission, shared_in_project: Globs, submodules: Collection[str]) -> None:
        self._mission, self._shared_in_project, self._submodules = mission, shared_in_project, submodules
        self._bits_by_path: dict[str, int] = {}
        self._groups: dict[tuple[Listing, str], dict[int, Total]] = {}

    @cached_property
    def key(self) -> str:
        fences = [sub.fence for sub in self._mission.sub_missions]
        return digest(self._mission.shared_paths, self._shared_in_project, fences, sorted(self._submodules))[:16]

    @cached_property
    def _by_folder(self) -> dict[str, set[int]]:
        index: dict[str, set[int]] = defaultdict(set)
        for position, sub in enumerate(self._mission.sub_missions):
            for glob in sub.fence or ():
                index[glob.prefix.rpartition("/")[0]].add(position)
        return index

    def containing(self, path: str) -> int:
        """Gives the bits of the fences that contain the path. It gives 0 if there is none, or the path is shared.

        A fence contains a submodule only if it contains all of it.
        """
        if path not in self._bits_by_path:
            bits = 0
            folder = path.lower()
            contains: Callable[[Globs, str], bool] = matches
            shares: Callable[[Globs, str], bool] = matches
            if path in self._submodules:
                folder += "/"
                contains, shares = matches_all_inside, may_match_inside
            subs = self._mission.sub_missions
            while folder:
                folder = folder.rpartition("/")[0]
                for position in self._by_folder.get(folder, ()):
                    if contains(subs[position].fence or (), path):
                        bits |= 1 << position
            is_shared = shares(self._mission.shared_paths, path) or shares(self._shared_in_project, path)
            self._bits_by_path[path] = 0 if is_shared else bits
        return self._bits_by_path[path]

    def totals(self, listing: Listing, within: Scope) -> dict[int, Total]:
        """Totals the files by the fences that contain them, so that one pass serves every sub-mission."""
        if (listing, within.key) not in self._groups:
            groups = defaultdict(list)
            for path in within.select(listing):
                groups[self.containing(path)].append(path)
            self._groups[listing, within.key] = {bits: listing.total(paths) for bits, paths in groups.items()}
        return self._groups[listing, within.key]


class SubMissionScope(Scope):
    """The default scope of a sub-mission's gate. It leaves out the fences of siblings that it does not depend on."""

    def __init__(self, metadata: Metadata, fences: Fences, upstream: str, exclude_paths: Globs) -> None:
        super().__init__(metadata, (), exclude_paths)
        self._whole = Scope(metadata, (), exclude_paths)
        self._fences, self._upstream = fences, int(upstream, 16)
        self.key += f"{fences.key}{upstream}"

    def _keeps(self, fence_bits: int) -> bool:
        return not fence_bits or bool(fence_bits & self._upstream)

    def __contains__(self, path: str) -> bool:
        return self._keeps(self._fences.containing(path)) and path in self._whole

    def total(self, listing: Listing) -> Total:
        kept = [total for bits, total in self._fences.totals(listing, self._whole).items() if self._keeps(bits)]
        return sum(count for count, _ in kept), sum(weight for _, weight in kept)
