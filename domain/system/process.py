"""Runs one of the repository's commands, with its output on disk, and ends all that it started."""

import math
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from threading import Event
from typing import IO, Any, NamedTuple

from gatedeck.domain.model.metrics import read_number
from gatedeck.domain.system.environment import MARKER, gate_environment
from gatedeck.domain.system.logs import tail

DEFAULT_TIMEOUT = 3600
_GRACE_SECONDS = 2
LARGEST_LOG = 64 * 2**20
_KEPT_OF_A_LARGE_LOG = 2**20
# A command that starts with one of these names no program.
_SHELL_WORDS = ("cd", "exit", "if", "for", "while", "case", "set", "export", "source", "exec", "command", "ulimit", ".")


class Exit(NamedTuple):
    """`code` is negative for a signal. `value` is the last number that a `measure` command printed."""

    code: int
    seconds: float
    timed_out: bool = False
    cancelled: bool = False
    value: float | None = None


def missing_program(command: str, root: str) -> str:
    """The command's first word, if that names a program and there is none."""
    import shutil

    first = re.match(r"(?:\w+=\S* +)*([\w./+-]+)(?: |$)", command)
    name = first[1] if first and first[1] not in _SHELL_WORDS else ""
    return "" if not name or shutil.which(os.path.join(root, name) if "/" in name else name) else name


def last_number(output: str) -> float | None:
    """The last number of the last line. `1,5`, `3/10`, `1m2s` and `2.5M` could be read two ways, so none is read."""
    line = output.rpartition("\n")[2]
    found = list(re.finditer(r"(?<![\w.])-?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?", line))
    if not found or re.search(r"(?<!\w)\d++(:|\s*/\s*|(d|h|m|min)\s*)$", line[: found[-1].start()]):
        return None
    return None if re.match(r"[a-z]+\d|[kKMGT]i?B?\b", line[found[-1].end() :]) else read_number(found[-1][0])


@contextmanager
def _ended_on_exit(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """Ends the process and its group on exit, and also if gatedeck itself is killed."""
    script = f"read _ || kill -s KILL -- -{process.pid}"
    guard = subprocess.Popen(
        ["sh", "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        for sent in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, sent)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
        guard.communicate(b"\n")


def _cut_if_too_large(log: IO[bytes]) -> None:
    """Keeps only the end of a log that has outgrown its limit. The command appends, so it goes on unharmed."""
    size = os.fstat(log.fileno()).st_size
    if size > LARGEST_LOG and isinstance(log.name, str):
        with open(log.name, "rb") as file:
            file.seek(size - _KEPT_OF_A_LARGE_LOG)
            end = file.read(_KEPT_OF_A_LARGE_LOG)
        os.ftruncate(log.fileno(), 0)
        os.write(log.fileno(), f"[gatedeck: earlier output was dropped at {LARGEST_LOG // 2**20} MiB]\n".encode() + end)


def run_process(
    command: Sequence[str],
    root: str,
    log: str,
    cancel: Event,
    timeout: float,
    *,
    stdin: IO[bytes] | None = None,
    stdout: IO[bytes] | None = None,
    most_bytes: float = math.inf,
    variables: Mapping[str, str] = {},
    own_variables: Mapping[str, str] = {},
) -> Exit:
    """Output goes to `log`, or to a file of its own for `stdout`, past `most_bytes` of which it is stopped.

    `own_variables` are set even if `gate_environment` would leave them out.
    """
    from gatedeck.domain.system.leftovers import end_leftovers, running_pids

    began, marker, pids_before = time.monotonic(), os.urandom(8).hex(), running_pids()
    environment, left_out = gate_environment(variables)
    environment |= own_variables
    # A gate can run gatedeck itself, and the outer run must still know the inner one's processes.
    environment[MARKER] = f"{environment.get(MARKER, '')} {marker}".strip()
    with open(log, "ab") as errors:
        if left_out:
            note = f"[gatedeck: run without {', '.join(left_out)}; set what you need in the gate's command]\n"
            os.write(errors.fileno(), note.encode(errors="replace"))
        output = stdout or errors
        try:
            process = subprocess.Popen(
                command,
                cwd=root,
                env=environment,
                stdin=stdin or subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            errors.write(f"gatedeck could not start {command[0]}: {error}\n".encode(errors="replace"))
            return Exit(127, 0)

        def must_stop() -> bool:
            return (
                cancel.is_set() or time.monotonic() - began > timeout or os.fstat(output.fileno()).st_size > most_bytes
            )

        try:
            with _ended_on_exit(process):
                while process.returncode is None and not must_stop():
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.05)
                    _cut_if_too_large(errors)
                    _cut_if_too_large(output)
                stopped = process.returncode is None
        finally:
            end_leftovers(marker, pids_before)
    cancelled = stopped and cancel.is_set()
    return Exit(process.returncode, time.monotonic() - began, stopped and not cancelled, cancelled)


def folder_of(spec: Mapping[str, Any], root: str) -> str:
    """Gives the folder in which a gate's command runs."""
    return os.path.normpath(os.path.join(root, spec.get("dir", "")))


def execute(
    spec: Mapping[str, Any],
    root: str,
    log: str,
    cancel: Event,
    variables: Mapping[str, str],
    *,
    measure: bool = False,
    own_variables: Mapping[str, str] = {},
) -> Exit:
    """A gate's command. A measurement is read from stdout alone, where a warning cannot pass for it."""
    shell = ["sh"] if spec.get("shell") == "sh" else ["bash", "-eo", "pipefail"]
    command, timeout = [*shell, "-c", spec["run"]], spec.get("timeout", DEFAULT_TIMEOUT)
    root = folder_of(spec, root)
    if not measure:
        return run_process(command, root, log, cancel, timeout, variables=variables, own_variables=own_variables)
    with open(f"{log}.out", "ab") as printed, open(log, "ab") as whole:
        printed.truncate(0)
        result = run_process(command, root, log, cancel, timeout, stdout=printed, variables=variables)
        text = tail(printed.name, 1000)
        whole.write(text.encode() + b"\n")
    os.unlink(printed.name)
    return result._replace(value=last_number(text))
