"""Copies installed dependencies to another checkout, for a project that has no `setup` to install them."""

import os
import re
import shutil
from collections.abc import Sequence
from glob import escape, glob

from gatedeck.domain.system.storage import Storage

# The files in which installers write the path of the checkout or of the environment.
_HAS_PATHS = r"(^bin/|(^|/)\.bin/)[^/]+$|\.(pth|egg-link)$|/__editable__[^/]*\.py$|/direct_url\.json$|^pyvenv\.cfg$"
_STAMP_FILE = ".gatedeck-copy"


def _stamp(folder: str) -> bytes:
    """Changes whenever a package is installed or removed."""
    watched = [folder, *glob(f"{escape(folder)}/lib/*/site-packages"), *glob(f"{escape(folder)}/.*lock*")]
    return repr([(path, os.stat(path).st_mtime_ns) for path in watched]).encode()


def is_outdated_copy(original: str, copy: str) -> bool:
    stamp = Storage(copy).content(_STAMP_FILE) if os.path.isdir(copy) else None
    return stamp is not None and stamp != _stamp(os.path.realpath(original))


def _startable(script: bytes, environment: str) -> bytes:
    """A `#!` line cannot have a path with a space. These lines, which pip writes too, have the shell start Python."""
    first_line, _, rest = script.partition(b"\n")
    if " " not in environment or not first_line.startswith(os.fsencode(f"#!{environment}/")):
        return script
    return b"#!/bin/sh\n'''exec' \"%b\" \"$0\" \"$@\"\n' '''\n%b" % (first_line[2:], rest)


def copy_dependencies(original: str, copy: str, other_tops: Sequence[str], top: str) -> None:
    """Copies a virtual environment or `node_modules`. What led into other checkouts leads into the one at `top`."""
    original = os.path.realpath(original)
    replacements = {os.fsencode(old): os.fsencode(top) for old in other_tops} | {
        os.fsencode(original): os.fsencode(copy)
    }
    old_paths = re.compile(b"(%b)(?![\\w.-])" % b"|".join(map(re.escape, sorted(replacements, key=len, reverse=True))))

    def relocated(content: bytes) -> bytes:
        return old_paths.sub(lambda found: replacements[found[0]], content)

    # A copy that is cut short must not pass for a whole one.
    unfinished = f"{copy}.gatedeck-unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    shutil.copytree(original, unfinished, symlinks=True, ignore=shutil.ignore_patterns("__editable__*.pyc", ".cache"))
    storage = Storage(unfinished)
    for folder, folders, files in os.walk(unfinished):
        for name in (*folders, *files):
            full = f"{folder}/{name}"
            path = full.removeprefix(f"{unfinished}/")
            if os.path.islink(full):
                target = os.readlink(os.fsencode(full))
                if relocated(target) != target:
                    os.unlink(full)
                    os.symlink(relocated(target), full)
            elif re.search(_HAS_PATHS, path) and os.path.isfile(full) and b"\0" not in storage.read(path):
                storage.write(path, _startable(relocated(storage.read(path)), copy), durable=False)
    storage.write(_STAMP_FILE, _stamp(original), durable=False)
    shutil.rmtree(copy, ignore_errors=True)
    os.rename(unfinished, copy)
