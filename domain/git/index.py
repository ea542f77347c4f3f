"""Reads from git's index what `git status` does not say. The answer is cached until the index changes."""

import os
import re
import time
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.git.client import Git
from gatedeck.domain.model.changes import LINK, SUBMODULE
from gatedeck.domain.model.paths import OWN_FOLDERS
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import SETTLED_NS, lstat

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:"
# A pointer is about 130 bytes long. The index has the size 0 for a file that git has not looked at yet.
_POINTER_SIZE = r"(?:0|12[6-9]|13\d)"

# These read `ls-files --debug`. The first skips, many at once, the regular files that git checks, whose two times
# agree, and that cannot be pointers.
_USUAL_ENTRIES = (
    rf"(?:H 100[^\0]*\0  ctime: (\d+):\d+\n  mtime: \1:.*\n.*\n.*\n  size: (?!{_POINTER_SIZE}\t).*\n){{1,500}}"
)
_ENTRY = r"(\w) (\d+ \w+) (\d)\t([^\0]*)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):.*\n.*\n.*\n  size: (\d+)"
# Without this setting, git hides the skip-worktree mark of a file for as long as that file is on disk.
_KEEP_MARKS = "sparse.expectFilesOutsideOfPatterns=true"


class Index(NamedTuple):
    """The unusual paths of the index. The tables give each path's entry."""

    # Git may call these unchanged although they are not.
    doubted: dict[str, str]
    # A sparse checkout leaves these out.
    sparse: dict[str, str]
    submodules: dict[str, str]
    links: list[str]
    # The Git LFS files whose content has not been downloaded.
    pointers: list[str]


def read_index(git: Git, cache: Cache) -> Index:
    try:
        file = os.stat(f"{git.layout.git_dir}/index")
    except FileNotFoundError:
        return Index({}, {}, {}, [], [])
    key = f"{file.st_ino} {file.st_size} {file.st_ctime_ns} {git.layout.prefix}"
    if known := cache.get("index", key):
        index = Index._make(known)
    else:
        index, is_settled = _examine(git)
        if is_settled:
            cache.put("index", key, index)
    return _as_on_disk(index, git.root)


def _as_on_disk(index: Index, root: str) -> Index:
    """Corrects for the files that have been written since the index was."""
    doubted = dict(index.doubted)
    sparse = {}
    for path, entry in index.sparse.items():
        if not os.path.lexists(f"{root}/{path}"):
            sparse[path] = entry
        elif not (path.startswith(OWN_FOLDERS) or entry.startswith(SUBMODULE)):
            doubted[path] = entry
    pointers = [path for path in index.pointers if _is_pointer(f"{root}/{path}")]
    return index._replace(doubted=doubted, sparse=sparse, pointers=pointers)


def _examine(git: Git) -> tuple[Index, bool]:
    """Lists the index. It also tells whether the answer is settled, so that it can be cached.

    Git does not look at files marked assume-unchanged or skip-worktree. It also compares times by the
    second, so it misses a second edit within one ctime second if the mtime was put back. That needs an
    entry whose mtime is not in its ctime's second; those are compared here by the nanosecond.
    """
    index = Index({}, {}, {}, [], [])
    is_settled = True
    recent = time.time_ns() - SETTLED_NS
    pointers = []
    listing = Git(git.root, _KEEP_MARKS).run("ls-files", "-z", "--stage", "-v", "--debug")
    rows = re.findall(f"(?m)^(?:{_USUAL_ENTRIES}|{_ENTRY})", listing)
    for _, flag, entry, stage, path, seconds, nanoseconds, mtime_seconds, size in rows:
        if stage != "0":
            continue
        if flag in "Ss":
            index.sparse[path] = entry
        if path.startswith(OWN_FOLDERS):
            continue
        if entry.startswith(SUBMODULE):
            index.submodules[path] = entry
            continue
        if entry.startswith(LINK):
            index.links.append(path)
        elif re.fullmatch(_POINTER_SIZE, size) and _is_pointer(f"{git.root}/{path}"):
            pointers.append(path)
        if flag == "h":
            index.doubted[path] = entry
        elif flag == "H" and seconds != mtime_seconds:
            changed = int(seconds) * 10**9 + int(nanoseconds)
            found = lstat(f"{git.root}/{path}")
            is_settled = is_settled and changed < recent
            if found and (found.st_ctime_ns != changed or changed >= recent):
                index.doubted[path] = entry
    return index._replace(pointers=_kept_in_lfs(git, pointers)), is_settled


def _is_pointer(path: str) -> bool:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            return file.read(len(_LFS_POINTER)) == _LFS_POINTER
    return False


def _kept_in_lfs(git: Git, paths: list[str]) -> list[str]:
    """Leaves out the files that only look like pointers, such as a test's samples."""
    if not paths:
        return []
    fields = git.run("check-attr", "-z", "--stdin", "filter", stdin=os.fsencode("\0".join(paths) + "\0")).split("\0")
    return [path for path, value in zip(paths, fields[2::3], strict=True) if value == "lfs"]
