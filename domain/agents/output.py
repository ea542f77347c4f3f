"""Follows the output of a headless agent: it keeps a log that a person can read, and notes what the turn reports."""

import json
from threading import Thread
from typing import IO

from gatedeck.domain.system.logs import tail
from gatedeck.domain.text import one_line
from gatedeck.domain.vendors.programs import Program, TurnReport, readable_texts

_LARGEST_LOG_BYTES = 10 * 2**20
_LONGEST_LINE_BYTES = 16 * 2**20
# A process that the agent has left behind can keep the pipe open.
_DRAIN_SECONDS = 2
_LAST_LINES = 6


def last_words(log: str) -> str:
    """Gives the line near the end of a program's output that best says why it failed."""
    lines = tail(log, _LAST_LINES).split("\n")
    return one_line(next((line for line in reversed(lines) if "error" in line.lower()), lines[-1]), 200)


class OutputReader:
    def __init__(self, pipe: IO[bytes], log: str, program: Program) -> None:
        self._pipe, self._log, self._program = pipe, log, program
        self._report = TurnReport()
        self._thread = Thread(target=self._read, daemon=True)
        self._thread.start()

    def _readable(self, line: bytes) -> bytes:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            return line
        if not isinstance(event, dict):
            return line
        self._report = self._program.with_event(self._report, event)
        return "".join(f"{text}\n" for text in readable_texts(event)).encode(errors="replace")

    def _read(self) -> None:
        with open(self._log, "ab", buffering=0) as log:
            while line := self._pipe.readline(_LONGEST_LINE_BYTES):
                if log.tell() > _LARGEST_LOG_BYTES:
                    log.truncate(0)
                    log.seek(0)
                log.write(self._readable(line))

    def finish(self) -> TurnReport:
        self._thread.join(_DRAIN_SECONDS)
        return self._report
