"""Asks git how the working tree, or the index, differs from HEAD, and checks where git can be wrong."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.absence import Absence
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.index import Index, read_index
from gatedeck.domain.git.status_command import begin_status
from gatedeck.domain.model.changes import LINK, SUBMODULE, Changes, entry
from gatedeck.domain.system.cache import Cache, Memo
from gatedeck.domain.system.storage import SETTLED_NS, lstat


class Scan(NamedTuple):
    """A tree as HEAD plus what differs from it. `ignored` lists whole folders with a final slash."""

    head: str
    branch: str
    dirty: Changes
    ignored: list[str]
    # For a scan of the index, these are the paths whose working files differ from it.
    unstaged: list[str]
    unmerged: list[str]
    links: set[str]
    # These include the clones that lie in the tree, and the submodules of submodules.
    submodules: set[str]
    # The scan of each direct submodule that is checked out.
    inner: dict[str, "Scan"]
    # The tracked paths whose content is not on disk, and the entries of those that a sparse checkout leaves out.
    absent: dict[str, Absence]
    sparse: dict[str, str]

    @property
    def as_submodule(self) -> str:
        """The tree's entry in the repository around it, which depends on its commit and its own changes."""
        return entry(SUBMODULE, digest(self.head, self.dirty) if self.dirty else self.head)


class _Status(NamedTuple):
    """What `git status` said. `dirty` compares HEAD with the index."""

    head: str
    branch: str
    dirty: Changes
    ignored: list[str]
    # The paths whose working files differ from the index, with their modes where git gives them.
    edited: dict[str, str]
    unmerged: list[str]


def _parse(output: str, cut: int) -> _Status:
    head = branch = ""
    dirty: Changes = {}
    ignored: list[str] = []
    edited: dict[str, str] = {}
    unmerged: list[str] = []
    for line in output.split("\0"):
        if line.startswith("1 "):
            _, flags, _, head_mode, index_mode, mode, head_blob, index_blob, path = line.split(" ", 8)
            path = path[cut:]
            dirty[path] = (entry(head_mode, head_blob), entry(index_mode, index_blob))
            if flags[1] != ".":
                edited[path] = mode
        elif line.startswith("u "):
            fields = line.split(" ", 10)
            path = fields[10][cut:]
            dirty[path] = (entry(fields[4], fields[8]), "000000 unmerged")
            unmerged.append(path)
        elif line.startswith("? "):
            edited.setdefault(line[2 + cut :].rstrip("/"), "")
        elif line.startswith("! "):
            ignored.append(line[2 + cut :])
        elif line.startswith("# branch.oid ") and line != "# branch.oid (initial)":
            head = line.split(" ")[2]
        elif line.startswith("# branch.head ") and line != "# branch.head (detached)":
            branch = line.split(" ")[2]
    return _Status(head, branch, dirty, ignored, edited, unmerged)


def scan(git: Git, cache: Cache, *, staged: bool = False, meanwhile: Callable[[], object] = tuple) -> Scan:
    wait = begin_status(git, staged=staged)
    try:
        index = read_index(git, cache)
        meanwhile()
    finally:
        output = wait()
    head, branch, dirty, ignored, edited, unmerged = _parse(output, len(git.layout.prefix))

    # An untracked folder with a `.git` file is a linked worktree: somebody else's tree.
    clones = [path for path in edited if os.path.isdir(f"{git.root}/{path}/.git")]
    moved = [path for path, mode in edited.items() if mode == SUBMODULE]
    inner = _scan_submodules(git, cache, {*index.submodules, *clones, *moved, *unmerged})

    unstaged = []
    if staged:
        unstaged = [*edited, *(path for path in inner if inner[path].dirty and path not in edited)]
    else:
        entries = _read_entries(git, cache, sorted({*index.doubted, *edited, *unmerged} - inner.keys()), edited)
        entries |= {path: found.as_submodule for path, found in inner.items()}
        for path, now in entries.items():
            in_index = index.doubted.get(path) or index.submodules.get(path, "")
            dirty[path] = (dirty[path][0] if path in dirty else in_index, now)

    submodules = _with_mode(SUBMODULE, index.submodules, dirty)
    submodules.update(f"{folder}/{path}" for folder, found in inner.items() for path in found.submodules)
    return Scan(
        head,
        branch,
        {path: pair for path, pair in dirty.items() if pair[0] != pair[1]},
        ignored,
        unstaged,
        unmerged,
        _with_mode(LINK, index.links, dirty),
        submodules,
        inner,
        _absent(index, dirty, inner),
        index.sparse,
    )


def _scan_submodules(git: Git, cache: Cache, paths: Iterable[str]) -> dict[str, Scan]:
    """Scans those that are checked out."""
    scans = {}
    for path in sorted(paths):
        folder = f"{git.root}/{path}"
        if os.path.islink(folder) or not os.path.exists(f"{folder}/.git"):
            continue
        inner = Git(folder)
        # Git passes over a damaged `.git` folder, and finds the repository around it.
        if not inner.layout.prefix:
            scans[path] = scan(inner, cache.part(path))
    return scans


def _absent(index: Index, dirty: Changes, inner: Mapping[str, Scan]) -> dict[str, Absence]:
    absent = dict.fromkeys(index.pointers, Absence.LFS)
    for path in index.submodules:
        # One that was deleted, or replaced with a file, is a change like any other.
        if path not in inner and (path not in dirty or dirty[path][1].startswith(SUBMODULE)):
            absent[path] = Absence.SUBMODULE
    absent |= dict.fromkeys(index.sparse, Absence.SPARSE)
    for folder, found in inner.items():
        absent |= {f"{folder}/{path}": cause for path, cause in found.absent.items()}
    return absent


def _with_mode(mode: str, in_index: Iterable[str], dirty: Changes) -> set[str]:
    unchanged = {path for path in in_index if path not in dirty}
    return unchanged | {path for path, (_, now) in dirty.items() if now.startswith(mode)}


def _read_entries(git: Git, known: Cache, paths: list[str], modes: dict[str, str]) -> dict[str, str]:
    """Gives the entries that `git add` would make of these working files."""
    if not paths:
        return {}
    blobs = Memo(known, "blobs")
    recent = time.time_ns() - SETTLED_NS
    tracks_modes = cache(lambda: git.query("config", "--bool", "core.fileMode") != "false")
    entries: dict[str, str] = {}
    unhashed: dict[str, tuple[str, str]] = {}
    for path in paths:
        full = f"{git.root}/{path}"
        found = lstat(full)
        if found is None or modes.get(path) == "000000":
            entries[path] = ""
        elif stat.S_ISLNK(found.st_mode):
            entries[path] = entry(LINK, git.run("hash-object", "--stdin", stdin=os.readlink(os.fsencode(full))).strip())
        elif not stat.S_ISREG(found.st_mode):
            entries[path] = ""
        else:
            mode = modes.get(path, "")
            if not mode:
                is_executable = found.st_mode & stat.S_IXUSR and tracks_modes()
                mode = "100755" if is_executable else "100644"
            # A file that has only just changed gets no key, so its blob id is not cached.
            key = ""
            if found.st_ctime_ns < recent:
                key = f"{found.st_ino} {found.st_size} {found.st_ctime_ns} {path}"
            if blob := blobs.get(key):
                entries[path] = entry(mode, blob)
            else:
                unhashed[path] = (mode, key)
    for (path, (mode, key)), blob in zip(unhashed.items(), _blob_ids(git, list(unhashed)), strict=True):
        entries[path] = entry(mode, blob) if blob else ""
        if key and not blob.startswith("unreadable"):
            blobs.put(key, blob)
    blobs.save()
    return entries


def _blob_ids(git: Git, paths: list[str]) -> list[str]:
    """Hashes working files.

    A build can delete a file as it is read, which fails git's whole batch. The batch is then retried in halves.
    """
    try:
        return git.hash_files(paths)
    except GitError:
        if len(paths) > 1:
            return _blob_ids(git, paths[: len(paths) // 2]) + _blob_ids(git, paths[len(paths) // 2 :])
        found = lstat(f"{git.root}/{paths[0]}")
        if not found:
            return [""]
        return [f"unreadable-{found.st_ctime_ns}"]
