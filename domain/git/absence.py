"""Why a tracked path is not in a checkout, and how to get it."""

import posixpath
from collections.abc import Mapping
from enum import Enum

from gatedeck.domain.text import join_first


class Absence(Enum):
    """Each value is the cause in words, and the command that brings the files."""

    SPARSE = ("outside the sparse checkout", "git sparse-checkout add FOLDER")
    SUBMODULE = ("a submodule that is not checked out", "git submodule update --init --recursive")
    LFS = ("only a Git LFS pointer", "git lfs pull")


def absent_at(path: str, absent: Mapping[str, Absence], *, is_missing: bool) -> dict[str, Absence]:
    """Gives the absent paths that hide this one: itself, its submodule, or all that is in it."""
    start = f"{posixpath.normpath(path)}/"
    return {
        other: cause
        for other, cause in absent.items()
        if start.startswith(f"{other}/") or (is_missing and other.startswith(start))
    }


def describe_absent(absent: Mapping[str, Absence]) -> str:
    parts = []
    commands = []
    for absence in Absence:
        if paths := sorted(path for path in absent if absent[path] is absence):
            cause, command = absence.value
            parts.append(f"{join_first(paths)} ({cause})")
            commands.append(f"`{command}`")
    return f"this checkout lacks {' and '.join(parts)}; run {' and '.join(commands)}"
