"""Finds what would be lost with a worktree."""

import filecmp
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gatedeck.domain.checkouts.ignored import contents, ignored_paths, is_made_by_a_tool
from gatedeck.domain.checkouts.submodules import is_checked_out, submodules_of
from gatedeck.domain.code.roles import is_code
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.status import scan
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import RUN
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage, lstat


class Preparation(NamedTuple):
    """The files that `isolate` copied or `setup` built, by their full paths, each with the time of its last change."""

    files: Mapping[str, int] = {}

    def has_untouched(self, path: str) -> bool:
        found = lstat(path)
        return found is not None and self.files.get(os.path.normpath(path)) == found.st_ctime_ns


_PREPARATIONS = JsonStore("preparation", Preparation)


def preparation_of(storage: Storage) -> Preparation:
    return _PREPARATIONS.get(storage, "") or Preparation()


def note_preparation(storage: Storage, top: str) -> None:
    paths = (f"{top}/{path}" for path in (*uncommitted_paths(top), *_untracked_and_ignored(top)))
    files = {path: found.st_ctime_ns for path in paths if (found := lstat(path))}
    _PREPARATIONS.put(storage, "", Preparation(files))


def _untracked_and_ignored(top: str) -> list[str]:
    git = Git(top)
    untracked = git.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    return [inner for path in (*untracked, *ignored_paths(git)) for inner in contents(top, path.removesuffix("/"))]


def uncommitted_paths(top: str) -> list[str]:
    """Lists the files that differ from HEAD, also where git was told to overlook them. Other worktrees are left out."""
    git = Git(top)
    rows = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    paths = {row[3:] for row in rows.split("\0") if row}
    own = {path.removesuffix("/") for path in paths if not (path.endswith("/") and os.path.isfile(f"{top}/{path}.git"))}
    cache = Cache(Storage(top, is_other_worktree=True), "whole-")
    return sorted(own | scan(git, cache).dirty.keys())


def has_code_outside_git(top: str, preparation: Preparation) -> bool:
    """Whether a check here could have passed thanks to a source file that no other checkout gets."""
    paths = (path for path in _untracked_and_ignored(top) if is_code(path) and not _is_in_a_tools_folder(top, path))
    return any(not preparation.has_untouched(f"{top}/{path}") for path in paths)


def _is_in_a_tools_folder(top: str, path: str) -> bool:
    while path:
        if is_made_by_a_tool(f"{top}/{path}"):
            return True
        path = os.path.dirname(path)
    return False


def _has_a_twin(path: str, other: str) -> bool:
    if os.path.islink(path):
        return os.path.islink(other) and os.readlink(path) == os.readlink(other)
    # A link in the other checkout could lead back here.
    is_a_copy = os.path.isfile(path) and os.path.isfile(other) and os.path.realpath(other) != os.path.realpath(path)
    return is_a_copy and filecmp.cmp(path, other, shallow=False)


def _has_own_commits(submodule: str, other: str) -> bool:
    """Whether a submodule has commits that neither its remote nor the other checkout's copy has."""
    unpushed = Git(submodule).run("rev-list", "--all", "HEAD", "--not", "--remotes").split()
    if not is_checked_out(other):
        return bool(unpushed)
    return not all(Git(other).resolve(f"{commit}^{{commit}}") for commit in unpushed)


def _staged_only(git: Git) -> list[str]:
    """Lists the files of which the index has a version that is neither HEAD's nor the working one."""
    rows = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
    return [row[3:] for row in rows.split("\0") if row and " " not in row[:2]]


def unsaved_files(top: str, other_top: str, landed: str, preparation: Preparation) -> Iterator[str]:
    """Finds what exists only in this checkout: not in the commit `landed`, and not in the other checkout."""
    git, submodules = Git(top), submodules_of(top)
    yield from _staged_only(git)
    others = _untracked_and_ignored(top)
    edited = set(uncommitted_paths(top)) - {*others, *submodules}
    for path in sorted({*edited, *others}):
        full = f"{top}/{path}"
        is_a_run = f"{LEDGER}/" in path and f".{RUN}." in path
        if is_a_run or (path not in edited and _is_in_a_tools_folder(top, path)):
            continue
        is_a_repository = os.path.isdir(full) and not os.path.islink(full)
        if not is_a_repository and (preparation.has_untouched(full) or _has_a_twin(full, f"{other_top}/{path}")):
            continue
        is_plain_file = os.path.isfile(full) and not os.path.islink(full)
        if not (landed and is_plain_file and git.hash_files([path]) == [git.resolve(f"{landed}:{path}")]):
            yield path
    for path in submodules:
        folder, other = f"{top}/{path}", f"{other_top}/{path}"
        if not is_checked_out(folder):
            yield from contents(top, path) if os.path.isdir(folder) else ()
        elif _has_own_commits(folder, other):
            yield f"commits of the submodule {path}"
        else:
            yield from (f"{path}/{inner}" for inner in unsaved_files(folder, other, "", preparation))
