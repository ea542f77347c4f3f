"""Asks git how the working tree, or the index, differs from HEAD, and checks where git can be wrong."""

import os
import re
import stat
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.status_command import begin_status
from gatedeck.domain.model.changes import LINK, SUBMODULE, Changes, entry
from gatedeck.domain.model.paths import OWN_FOLDERS
from gatedeck.domain.system.cache import Cache, Memo
from gatedeck.domain.system.storage import SETTLED_NS, lstat

# These read `ls-files --debug`. The first skips, many at once, the entries that git checks and whose two times agree.
_USUAL_ENTRIES = r"(?:H [^\0]*\0  ctime: (\d+):\d+\n  mtime: \1:.*\n(?:  .*\n)*){1,500}"
_ENTRY = r"(\w) (\d+ \w+) (\d)\t([^\0]*)\0  ctime: (\d+):(\d+)"


class Scan(NamedTuple):
    """A tree as HEAD plus what differs from it. `ignored` lists whole folders with a final slash."""

    head: str
    branch: str
    dirty: Changes
    ignored: list[str]
    # For a scan of the index, these are the paths whose working files differ from it.
    unstaged: list[str]


def scan(git: Git, cache: Cache | None, *, staged: bool = False, meanwhile: Callable[[], object] = tuple) -> Scan:
    status = begin_status(git, staged=staged)
    try:
        cut = len(git.layout.prefix)
        doubted = {} if staged else _doubted_entries(git, cache)
        meanwhile()
    finally:
        lines = status().split("\0")

    head = branch = ""
    dirty: Changes = {}
    ignored: list[str] = []
    unstaged: list[str] = []
    unread = set(doubted)
    modes: dict[str, str] = {}
    for line in lines:
        if line.startswith("1 "):
            _, flags, _, head_mode, index_mode, mode, head_blob, index_blob, path = line.split(" ", 8)
            path = path[cut:]
            dirty[path] = (entry(head_mode, head_blob), entry(index_mode, index_blob))
            if flags[1] != "." and staged:
                unstaged.append(path)
            elif flags[1] != ".":
                unread.add(path)
                modes[path] = mode
        elif line.startswith("u "):
            fields = line.split(" ", 10)
            path = fields[10][cut:]
            dirty[path] = (entry(fields[4], fields[8]), "000000 unmerged")
            if not staged:
                unread.add(path)
        elif line.startswith("? "):
            path = line[2 + cut :].rstrip("/")
            if staged:
                unstaged.append(path)
            else:
                unread.add(path)
        elif line.startswith("! "):
            ignored.append(line[2 + cut :])
        elif line.startswith("# branch.oid ") and line != "# branch.oid (initial)":
            head = line.split(" ")[2]
        elif line.startswith("# branch.head ") and line != "# branch.head (detached)":
            branch = line.split(" ")[2]

    for path, now in _read_entries(git, cache, sorted(unread), modes).items():
        before = dirty[path][0] if path in dirty else doubted.get(path, "")
        dirty[path] = (before, now)
    return Scan(head, branch, {path: pair for path, pair in dirty.items() if pair[0] != pair[1]}, ignored, unstaged)


def _doubted_entries(git: Git, cache: Cache | None) -> dict[str, str]:
    """Finds the index entries that git may call unchanged although they are not.

    Git does not look at files marked assume-unchanged or skip-worktree. It also compares times by the
    second, so it misses a second edit within one ctime second if the mtime was put back. That needs an
    entry whose mtime is not in its ctime's second; those are compared here by the nanosecond.
    """
    try:
        index = os.stat(f"{git.layout.git_dir}/index")
    except FileNotFoundError:
        return {}
    key = f"{index.st_ino} {index.st_size} {index.st_ctime_ns} {git.layout.prefix}"
    known: tuple[dict[str, str], dict[str, str]] | None = None
    if cache:
        known = cache.get("index", key)
    if known is None:
        known, settled = _examine_index(git)
        if cache and settled:
            cache.put("index", key, known)
    doubted, sparse = known
    return doubted | {path: was for path, was in sparse.items() if os.path.lexists(f"{git.root}/{path}")}


def _examine_index(git: Git) -> tuple[tuple[dict[str, str], dict[str, str]], bool]:
    doubted = {}
    sparse = {}
    settled = True
    recent = time.time_ns() - SETTLED_NS
    listing = git.run("ls-files", "-z", "--stage", "-v", "--debug")
    for _, flag, was, stage, path, seconds, nanoseconds in re.findall(f"(?m)^(?:{_USUAL_ENTRIES}|{_ENTRY})", listing):
        if stage != "0" or path.startswith(OWN_FOLDERS):
            continue
        if flag in "Ss":
            sparse[path] = was
        elif flag != "H":
            doubted[path] = was
        elif not was.startswith(SUBMODULE):
            changed = int(seconds) * 10**9 + int(nanoseconds)
            found = lstat(f"{git.root}/{path}")
            settled = settled and changed < recent
            if found and (found.st_ctime_ns != changed or changed >= recent):
                doubted[path] = was
    return (doubted, sparse), settled


def _read_entries(git: Git, known: Cache | None, paths: list[str], modes: dict[str, str]) -> dict[str, str]:
    """Gives the entries that `git add` would make of these working files."""
    if not paths:
        return {}
    blobs = Memo(known, "blobs") if known else None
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
            entries[path] = _inner_repository(full, tracked=path in modes)
        else:
            mode = modes.get(path, "")
            if not mode:
                is_executable = found.st_mode & stat.S_IXUSR and tracks_modes()
                mode = "100755" if is_executable else "100644"
            # A file that has only just changed gets no key, so its blob id is not cached.
            key = ""
            if found.st_ctime_ns < recent:
                key = f"{found.st_ino} {found.st_size} {found.st_ctime_ns} {path}"
            if blobs and (blob := blobs.get(key)):
                entries[path] = entry(mode, blob)
            else:
                unhashed[path] = (mode, key)
    for (path, (mode, key)), blob in zip(unhashed.items(), _blob_ids(git, list(unhashed)), strict=True):
        entries[path] = entry(mode, blob) if blob else ""
        if blobs and key and not blob.startswith("unreadable"):
            blobs.put(key, blob)
    if blobs:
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


def _inner_repository(folder: str, *, tracked: bool) -> str:
    """Gives the entry of a submodule or an embedded clone, which depends on its commit and its own changes."""
    marker = f"{folder}/.git"
    # An untracked folder with a `.git` file is a linked worktree: somebody else's tree.
    is_repository = os.path.exists(marker) if tracked else os.path.isdir(marker)
    if not is_repository:
        return ""
    inner = scan(Git(folder), None)
    if inner.dirty:
        return entry(SUBMODULE, digest(inner.head, inner.dirty))
    return entry(SUBMODULE, inner.head)
