"""Tells when something changed that the board could depend on. It stays out of large ignored folders."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from ..domain.live import RUNNING
from ..domain.storage import LOCAL

# Each watch can cost a thread and an inotify instance. What is past these is left to polling.
_MOST_WATCHES = 48
_LARGE_FOLDER = 30
# Reading a file makes events too, and a refresh reads files.
_WRITES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: str, on_change: Callable[[], None]) -> None:
        self._root, self._on_change = root, on_change
        self._observer = Observer()
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._ignored_folders: tuple[str, ...] = ()
        self._large: dict[str, bool] = {}
        self._observer.start()

    def _is_large(self, folder: str) -> bool:
        if not self._large.get(folder):
            self._large[folder] = len(list(islice(os.walk(folder), _LARGE_FOLDER))) == _LARGE_FOLDER
        return self._large[folder]

    def _cover(self, folder: str, skipped: Sequence[str]) -> Iterator[tuple[str, bool]]:
        """Folders to watch, and whether with all below them, so that none of `skipped` is entered."""
        inside = [path for path in skipped if path.startswith(f"{folder}/")]
        yield folder, not inside
        with suppress(OSError):
            for entry in sorted(os.scandir(folder) if inside else (), key=lambda entry: entry.name):
                if entry.is_dir(follow_symlinks=False) and entry.path not in inside:
                    yield from self._cover(entry.path, inside)

    def follow(self, git_dir: str, ignored: Sequence[str]) -> bool:
        """Bring the watches in line with the tree. True if one is new, and so may have missed something."""
        folders = [f"{self._root}/{path}" for path in ignored if path.endswith("/") and not path.startswith(".mission")]
        self._ignored_folders = tuple(folders)
        skipped = [
            f"{self._root}/.git",
            f"{self._root}/{LOCAL}",
            *(path[:-1] for path in folders if self._is_large(path)),
        ]
        places = [(git_dir, False), (f"{self._root}/{RUNNING}", False), *self._cover(self._root, skipped)]
        wanted = set()
        for folder, recursive in places[:_MOST_WATCHES]:
            with suppress(OSError):
                # A folder that was made anew needs a new watch.
                wanted.add((folder, recursive, os.stat(folder).st_ino))
        for key in self._watches.keys() - wanted:
            with suppress(KeyError):
                self._observer.unschedule(self._watches.pop(key))
        count = len(self._watches)
        for key in wanted - self._watches.keys():
            # At the system's limit of watches, polling takes over.
            with suppress(OSError):
                self._watches[key] = self._observer.schedule(self, key[0], recursive=key[1], event_filter=_WRITES)
        return len(self._watches) > count

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = os.fsdecode(event.dest_path or event.src_path)
        if not path.startswith(self._ignored_folders):
            self._on_change()

    def stop(self) -> None:
        self._observer.stop()
