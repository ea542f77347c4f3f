"""Tells in which worktree something changed. It stays out of large folders that git ignores."""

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
_MOST_WATCHES = 80
_MOST_POLLED = 200
_LARGE_FOLDER, _LARGE_GIT_FOLDER = 30, 600
# Reading a file makes events too, and a refresh reads files.
_WRITES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class _Tree(NamedTuple):
    """`unheeded` are folders, each with a final slash."""

    root: str
    git_dir: str
    unheeded: tuple[str, ...]

    def heeds(self, path: str) -> bool:
        if os.path.dirname(path) == self.git_dir:
            return not path.endswith(".lock")
        return path.startswith(f"{self.root}/") and not path.startswith(self.unheeded)


def _tree_of(checkout: api.Checkout) -> _Tree:
    ignored = (path for path in checkout.tree.ignored if path.endswith("/") and not path.startswith(".mission"))
    unheeded = tuple(map(checkout.storage.path, (".git/", f"{LOCAL}/", *ignored)))
    return _Tree(checkout.storage.root, checkout.git.layout.git_dir, unheeded)


def _cover(folder: str, skipped: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Folders to watch, and whether with all below them, so that none of `skipped` is entered."""
    inside = [path for path in skipped if path.startswith(f"{folder}/")]
    yield folder, not inside
    with suppress(OSError):
        for entry in sorted(os.scandir(folder) if inside else (), key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False) and entry.path not in inside:
                yield from _cover(entry.path, inside)


class Watcher(events.FileSystemEventHandler):
    def __init__(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._observer = Observer()
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._trees: list[_Tree] = []
        self._large: set[str] = set()
        self.sees_everything = True
        # What the gates rest on in the folders that it stays out of, each with its worktree.
        self.to_poll: list[tuple[str, str]] = []
        self._observer.start()

    def _is_large(self, folder: str) -> bool:
        most = _LARGE_GIT_FOLDER if folder.endswith("/.git/") else _LARGE_FOLDER
        if folder not in self._large and len(list(islice(os.walk(folder), most))) == most:
            self._large.add(folder)
        return folder in self._large

    def _places(self, tree: _Tree) -> Iterator[tuple[str, bool, int]]:
        skipped = [folder[:-1] for folder in tree.unheeded if self._is_large(folder)]
        for folder, recursive in ((tree.git_dir, False), *_cover(tree.root, skipped)):
            with suppress(OSError):
                # A folder that was made anew needs a new watch.
                yield folder, recursive, os.stat(folder).st_ino

    def follow(self, worktrees: Sequence[api.Checkout]) -> bool:
        """Bring the watches in line with these trees. True if one is new, and so may have missed something."""
        self._trees = [_tree_of(checkout) for checkout in worktrees]
        places = [place for tree in self._trees for place in self._places(tree)]
        wanted = set(places[:_MOST_WATCHES])
        for key in self._watches.keys() - wanted:
            with suppress(KeyError):
                self._observer.unschedule(self._watches.pop(key))
        count = len(self._watches)
        for key in wanted - self._watches.keys():
            with suppress(OSError):
                self._watches[key] = self._observer.schedule(self, key[0], recursive=key[1], event_filter=_WRITES)
        read = (
            (tree, checkout.storage.path(path))
            for tree, checkout in zip(self._trees, worktrees, strict=True)
            for path in sorted(checkout.read_directly.copy())
        )
        unwatched = [(tree.root, path) for tree, path in read if not tree.heeds(path)]
        self.to_poll = unwatched[:_MOST_POLLED]
        self.sees_everything = len(self._watches) == len(set(places)) and len(unwatched) <= _MOST_POLLED
        return len(self._watches) > count

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        for tree in self._trees:
            if any(map(tree.heeds, paths)):
                self._on_change(tree.root)

    def stop(self) -> None:
        self._observer.stop()
