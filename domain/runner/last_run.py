"""What this checkout remembers of each gate's last run: the content that it saw, and the programs that it ran."""

import os
import re
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.model.board import PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.process import folder_of
from gatedeck.domain.system.storage import Storage

# These decide which libraries a program loads.
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "JAVA_HOME")


class LastRun(NamedTuple):
    binding: str
    programs: str


LAST_RUNS = JsonStore("last-run", LastRun)


def programs_stamp(gate: Gate, root: str) -> str:
    """Digests the installed programs that a command names, as this shell finds them."""
    from shutil import which

    stamps = []
    for word in re.findall(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w./+-]+)", gate.command):
        program = word
        if "/" in word:
            program = os.path.join(folder_of(gate.spec, root), word)
        path = which(program)
        # A script of the project's own is covered by the gate's scope, if at all.
        if path and not (word.startswith("./") and "/." not in word):
            stat = os.stat(path)
            stamps.append((os.path.realpath(path), stat.st_size, stat.st_mtime_ns))
    return digest(stamps, [os.environ.get(name, "") for name in _SEARCH_PATHS])[:16]


def ran_with_other_programs(status: GateStatus, storage: Storage) -> bool:
    """Tells whether the gate passed here with a program that has since been replaced, or that this shell lacks."""
    if not status.gate.command or status.state != PASSED:
        return False
    last = LAST_RUNS.get(storage, status.id)
    return (
        last is not None
        and last.binding in status.bindings
        and last.programs != programs_stamp(status.gate, storage.root)
    )
