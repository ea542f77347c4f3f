"""Watches worktrees and reports which one changed. It stays out of large folders that git ignores."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gatedeck.domain import api
from gatedeck.domain.model.paths import LOCAL
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Each watch can cost a thread and an inotify instance, of which a user has 128. Past these, polling takes over.
_MAX_WATCHES = 80
_MAX_POLLED = 200
# A folder is large if its tree has this many folders.
_LARGE_FOLDER = 30
_LARGE_GIT_FOLDER = 600
# Only writes count. Reading a file causes events too, and every refresh reads files.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class _Tree(NamedTuple):
    """A watched worktree. Changes in its `excluded` folders do not count. Each of those ends in a slash."""

    root: str
    git_dir: str
    excluded: tuple[str, ...]

    def includes(self, path: str) -> bool:
        if os.path.dirname(path) == self.git_dir:
            return not path.endswith(".lock")
        return path.startswith(f"{self.root}/") and not path.startswith(self.excluded)


def _tree_of(checkout: api.Checkout) -> _Tree:
    ignored = (path for path in checkout.tree.ignored if path.endswith("/") and not path.startswith(".mission"))
    excluded = tuple(map(checkout.storage.path, (".git/", f"{LOCAL}/", *ignored)))
    return _Tree(checkout.storage.root, checkout.git.layout.git_dir, excluded)


def _folders_to_watch(folder: str, skipped: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Yields each folder to watch, and whether to watch it recursively, so that none of `skipped` is entered."""
    inside = [path for path in skipped if path.startswith(f"{folder}/")]
    if not inside:
        yield folder, True
        return
    yield folder, False
    with suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False) and entry.path not in inside:
                yield from _folders_to_watch(entry.path, inside)


class Watcher(events.FileSystemEventHandler):
    def __init__(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._observer = Observer()
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._trees: list[_Tree] = []
        self._large: set[str] = set()
        self.sees_everything = True
        # The files that gates depend on in excluded folders, as pairs of a worktree's root and a path.
        self.to_poll: list[tuple[str, str]] = []
        self._observer.start()

    def _is_large(self, folder: str) -> bool:
        limit = _LARGE_GIT_FOLDER if folder.endswith("/.git/") else _LARGE_FOLDER
        if folder not in self._large and len(list(islice(os.walk(folder), limit))) == limit:
            self._large.add(folder)
        return folder in self._large

    def _watch_keys(self, tree: _Tree) -> Iterator[tuple[str, bool, int]]:
        skipped = [folder[:-1] for folder in tree.excluded if self._is_large(folder)]
        for folder, recursive in ((tree.git_dir, False), *_folders_to_watch(tree.root, skipped)):
            with suppress(OSError):
                # The inode is part of the key, because a recreated folder needs a new watch.
                yield folder, recursive, os.stat(folder).st_ino

    def follow(self, worktrees: Sequence[api.Checkout]) -> bool:
        """Updates the watches for these worktrees. Returns True if a watch is new, and may have missed a change."""
        self._trees = [_tree_of(checkout) for checkout in worktrees]
        needed = [key for tree in self._trees for key in self._watch_keys(tree)]
        wanted = set(needed[:_MAX_WATCHES])
        for key in self._watches.keys() - wanted:
            with suppress(KeyError):
                self._observer.unschedule(self._watches.pop(key))
        count_before = len(self._watches)
        for key in wanted - self._watches.keys():
            with suppress(OSError):
                folder, recursive, _inode = key
                self._watches[key] = self._observer.schedule(self, folder, recursive=recursive, event_filter=_WRITES)
        unwatched = []
        for tree, checkout in zip(self._trees, worktrees, strict=True):
            for path in map(checkout.storage.path, sorted(checkout.read_directly.copy())):
                if not tree.includes(path):
                    unwatched.append((tree.root, path))
        self.to_poll = unwatched[:_MAX_POLLED]
        self.sees_everything = len(self._watches) == len(set(needed)) and len(unwatched) <= _MAX_POLLED
        return len(self._watches) > count_before

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        for tree in self._trees:
            if any(map(tree.includes, paths)):
                self._on_change(tree.root)

    def stop(self) -> None:
        self._observer.stop()
