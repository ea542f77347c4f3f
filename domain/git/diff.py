"""Makes diffs between any two sets of entries, committed or not, without writing under `.git`."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GitError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.changes import LINK, SUBMODULE, Changes
from gatedeck.domain.model.paths import STATE
from gatedeck.domain.system.storage import lstat

OBJECTS = f"{STATE}/objects"
_LARGEST_KEPT_FILE = 2**20

_MOST_REMEMBERED_EDITS = 20_000


def _store(checkout: Checkout, paths: Iterable[str], environment: dict[str, str]) -> None:
    files = []
    for path in paths:
        mode = checkout.tree.dirty[path][1].partition(" ")[0]
        if mode == LINK:
            target = os.readlink(os.fsencode(checkout.storage.path(path)))
            checkout.git.run("hash-object", "-w", "--stdin", stdin=target, env=environment)
        elif mode not in ("", SUBMODULE):
            files.append(path)
    checkout.git.hash_files(files, "-w", env=environment)


def keep_uncommitted(checkout: Checkout, paths: Iterable[str]) -> None:
    """Saves the uncommitted content that a record names, so that a later diff can show it."""
    small = []
    for path in paths:
        if path in checkout.tree.dirty:
            found = lstat(checkout.storage.path(path))
            if found and found.st_size <= _LARGEST_KEPT_FILE:
                small.append(path)
    if small:
        folder = checkout.storage.prepare(OBJECTS)
        os.makedirs(folder, exist_ok=True)
        # A file may vanish meanwhile; that only leaves a later diff incomplete.
        with suppress(GitError, FileNotFoundError):
            _store(checkout, small, {"GIT_OBJECT_DIRECTORY": folder})


def _compare(checkout: Checkout, changes: Changes, *options: str) -> str | None:
    """Runs git's diff.

    It gives None if this repository lacks some of the content, or the scratch files cannot be written.
    """
    try:
        return _compare_in_scratch(checkout, changes, *options)
    except (GitError, OSError):
        return None


def _compare_in_scratch(checkout: Checkout, changes: Changes, *options: str) -> str:
    from tempfile import TemporaryDirectory

    git = checkout.git
    with TemporaryDirectory(prefix="gatedeck-") as scratch:
        os.mkdir(f"{scratch}/info")
        with open(f"{scratch}/info/alternates", "wb") as alternates:
            for folder in filter(os.path.isdir, (f"{git.layout.common_dir}/objects", checkout.storage.path(OBJECTS))):
                alternates.write(os.fsencode(folder) + b"\n")
        objects = {"GIT_OBJECT_DIRECTORY": scratch}
        _store(checkout, (path for path in changes if path in checkout.tree.dirty), objects)
        trees = []
        for side in (0, 1):
            index = objects | {"GIT_INDEX_FILE": f"{scratch}/index{side}"}
            rows = "".join(
                f"{pair[side]}\t{git.layout.prefix}{path}\0"
                for path, pair in changes.items()
                if pair[side] and not pair[side].startswith(SUBMODULE)
            )
            git.run("update-index", "--no-split-index", "-z", "--index-info", stdin=os.fsencode(rows), env=index)
            trees.append(git.run("write-tree", env=index).strip())
        # Run outside the checkout, to avoid its `.gitattributes`, which could hide any text as binary.
        away = {"GIT_DIR": git.layout.git_dir, "GIT_WORK_TREE": scratch, "GIT_INDEX_FILE": f"{scratch}/none"}
        words = ("diff-tree", "-r", "-M", f"--relative={git.layout.prefix}", "--no-ext-diff", *options, *trees)
        return Git(scratch).run(*words, env=objects | away)


def patch(checkout: Checkout, changes: Changes) -> str:
    """Gives a unified diff. If only another checkout has some of the content, it gives just the file names."""
    if not changes:
        return ""
    text = _compare(checkout, changes, "--patch", "--no-textconv")
    if text is None:
        return "".join(f"{path}: changed; its earlier content is not in this checkout\n" for path in changes)
    # Shorten git's four header lines to one. No line of content can match, because each starts with a sign.
    text = re.sub(r"(?m)^index .*\n(--- .*\n\+\+\+ .*\n)?", "", text)
    return re.sub(r"(?m)^diff --git a/(.*) b/\1$", r"diff \1", text).rstrip("\n")


def diffs_by_file(checkout: Checkout, changes: Changes, *options: str) -> dict[str, str] | None:
    """Gives each file's diff without its first line, or None if only another checkout has some of the content.

    A renamed file goes by its new path.
    """
    output = _compare(checkout, changes, "-z", "--raw", "--patch", "--no-textconv", "--full-index", *options)
    if output is None:
        return None
    listing, _, text = output.partition("\0\0")
    fields, sections = iter(listing.split("\0")), iter(re.split(r"(?m)^diff --git .*\n", text)[1:])
    diffs = {}
    for modes in filter(None, fields):
        status, path = modes.rpartition(" ")[2], next(fields)
        if status.startswith("R"):
            path = next(fields)
        # Git shows a file that has become a link as removed, and then as added.
        diffs[path] = next(sections, "") + (next(sections, "") if status == "T" else "")
    for path, (before, after) in changes.items():
        if before.startswith(SUBMODULE) or after.startswith(SUBMODULE):
            diffs[path] = f"submodule: {before or 'none'} is now {after or 'none'}\n{diffs.get(path, '')}"
    return diffs


def _edit_digest(diff: str) -> str:
    if "\n@@" in diff:
        diff = re.sub(r"(?m)^(index |@@ ).*\n", "", diff)
    return digest(diff)[:16]


def edit_digests(checkout: Checkout, changes: Changes) -> dict[str, str]:
    """Digests the edit to each file, so that the digest stays the same when others edit the file elsewhere.

    One line on either side is part of the edit. That tells it from the same lines in another place, and no clean merge
    changes it, since git calls adjacent edits a conflict. A file whose content this clone lacks is left out.
    """
    memo = checkout.memo("edits")
    memo.keep_last(_MOST_REMEMBERED_EDITS)
    keys = {path: digest(path, pair)[:24] for path, pair in changes.items()}
    if unknown := {path: pair for path, pair in changes.items() if memo.get(keys[path]) is None}:
        for path, diff in (diffs_by_file(checkout, unknown, "--no-renames", "--unified=1") or {}).items():
            memo.put(keys[path], _edit_digest(diff))
    return {path: memo.get(key) for path, key in keys.items() if memo.get(key)}


def _count_lines(checkout: Checkout, changes: Changes) -> tuple[int, int] | None:
    table = _compare(checkout, changes, "--numstat")
    if table is None:
        return None
    rows = [row.split("\t") for row in table.split("\n") if row[:1].isdigit()]
    return sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows)


def line_counts(checkout: Checkout, changes: Changes) -> tuple[int, int] | None:
    """Counts the lines added and removed, or gives None if some of the content is not in this repository."""
    memo = checkout.memo("lines")
    key = digest(changes)[:24]
    if changes and memo.get(key) is None:
        if (counts := _count_lines(checkout, changes)) is None:
            return None
        memo.put(key, counts)
    added, removed = memo.get(key) or (0, 0)
    return added, removed


def read_blobs(checkout: Checkout, entries: Mapping[str, str]) -> dict[str, bytes]:
    """Gives the content of each entry that this checkout has, be it committed or kept by `keep_uncommitted`."""
    files = {path: entry.split()[1] for path, entry in entries.items() if entry.startswith("100")}
    if not files:
        return {}
    kept = checkout.storage.path(OBJECTS)
    environment = {}
    if os.path.isdir(kept):
        environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = json.dumps(kept, ensure_ascii=False)
    names = "".join(f"{blob}\n" for blob in files.values()).encode()
    stream = os.fsencode(checkout.git.run("cat-file", "--batch", stdin=names, env=environment))
    contents, position = {}, 0
    for path in files:
        start = stream.index(b"\n", position) + 1
        heading = stream[position:start].split()
        position = start
        if heading[-1] != b"missing":
            position += int(heading[2]) + 1
            contents[path] = stream[start : position - 1]
    return contents


def read_committed(checkout: Checkout, entries: Mapping[str, str]) -> dict[str, bytes]:
    """Works like `read_blobs`, but raises if content is missing, as it is in a partial clone without its remote."""
    contents = read_blobs(checkout, entries)
    if missing := [path for path, entry in entries.items() if entry.startswith("100") and path not in contents]:
        raise GitError(f"this clone cannot get the earlier version of {missing[0]}; see that its remote answers")
    return contents
