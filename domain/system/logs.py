"""The output of the gates' runs."""

import os
import re
from contextlib import suppress

from gatedeck.domain.digest import digest
from gatedeck.domain.model.paths import STATE
from gatedeck.domain.model.records import stem

_WITHOUT_VARIABLES = "[gatedeck: run without "
_BYTES_PER_LINE = 300
_LEAST_TAIL_BYTES = 64 * 1024
_COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]"


def without_colours(text: str) -> str:
    return re.sub(_COLOURS, "", text)


def tail(path: str, lines: int) -> str:
    """The end of a log of any size and any bytes, without its colours."""
    most = max(_LEAST_TAIL_BYTES, lines * _BYTES_PER_LINE)
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - most))
            text = without_colours(file.read(most).decode(errors="replace"))
    except FileNotFoundError:
        return ""
    # A progress bar redraws its line after a carriage return.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.rstrip().split("\n")[-lines:])


def opening_note(path: str) -> str:
    """Gives the line that gatedeck wrote at the start of a log, if any, such as which variables it unset."""
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        line = file.readline(_BYTES_PER_LINE)
        if line.startswith(_WITHOUT_VARIABLES):
            return f"{line.rstrip()}\n"
    return ""


LOGS = f"{STATE}/logs"


_COMPARED_LINES = 3
_SEARCHED_LINES = 40
# These lines depend on how a command was called, and would push its last words out of the comparison.
_NOT_COMPARED = rf"g?make(\[\d+\])?: (Entering|Leaving) directory|{re.escape(_WITHOUT_VARIABLES)}"


def log_path(gate_id: str) -> str:
    """The output of the gate's latest run. It can hold secrets, so it stays out of git."""
    return f"{LOGS}/{stem(gate_id)}.log"


def failure_digest(log: str, root: str) -> str:
    """Digests the end of a log without what differs from run to run: times, counts of passed tests, and its folder."""
    lines = [line for line in tail(log, _SEARCHED_LINES).split("\n") if not re.match(_NOT_COMPARED, line)]
    words = re.findall(r"[^\W\d_]+", "\n".join(lines[-_COMPARED_LINES:]).replace(root, ""))
    # A task runner prints lines of its own after the tests' summary.
    counts = re.findall(r"(?i)\b\d+ (?:fail|error)|\b(?:fail|error)\w*[ =:]+\d+\b", "\n".join(lines))
    return digest(words, counts)[:16]
