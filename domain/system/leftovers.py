"""Ends the processes that a command leaves behind, also those that have left its process group."""

import re
from collections.abc import Collection
from contextlib import suppress

import psutil
from gatedeck.domain.system.environment import MARKER

# These serve any later build, and notice changed files by themselves.
_BUILD_SERVERS = r"^bazel\(|GradleDaemon|KotlinCompileDaemon|mvnd|^(\S*/)?(sccache|watchman|gpg-agent)\b"


def running_pids() -> set[int]:
    return set(psutil.pids())


def end_leftovers(marker: str, pids_before: Collection[int]) -> None:
    for pid in running_pids().difference(pids_before):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if marker in process.environ().get(MARKER, "") and not re.search(
                _BUILD_SERVERS, " ".join(process.cmdline())
            ):
                process.kill()
