"""Shows the progress of a run on stderr: plain lines and, on a terminal, a last line with running timers."""

import os
import time
from threading import Event, Lock, Thread
from typing import Self

from gatedeck.app.cli.render import state_span
from gatedeck.app.cli.terminal import Printer
from gatedeck.domain.model.outcome import STARTED, WAITING, Outcome
from gatedeck.domain.text import literal
from gatedeck.widgets.symbols import DIM

_CLEAR_LINE = "\r\x1b[K"
_TICK_SECONDS = 0.2


class RunProgress:
    def __init__(self, err: Printer) -> None:
        self._err = err
        self._running: dict[str, float] = {}
        self._lock = Lock()
        self._finished = Event()

    def __enter__(self) -> Self:
        if self._err.is_terminal:
            Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._finished.set()
            self._running.clear()
            self._draw()

    def _tick(self) -> None:
        while not self._finished.wait(_TICK_SECONDS):
            with self._lock:
                if not self._finished.is_set():
                    self._draw()

    def _draw(self, blank: bool = False) -> None:
        if self._err.is_terminal:
            now = time.monotonic()
            line = ""
            if not blank:
                line = "  ".join(f"● {gate} {now - began:.0f}s" for gate, began in self._running.items())
            width = os.get_terminal_size(self._err.stream.fileno()).columns or 80
            self._err.stream.write(_CLEAR_LINE + literal(line)[: width - 1])
            self._err.stream.flush()

    def tell(self, outcome: Outcome) -> None:
        with self._lock:
            self._draw(blank=True)
            if outcome.result in (STARTED, WAITING):
                self._running[outcome.gate.id] = time.monotonic()
            else:
                self._running.pop(outcome.gate.id, None)
            if outcome.result != STARTED or not self._err.is_terminal:
                self._err.line(state_span(outcome.result), f"  {outcome.gate.id}  ", (outcome.detail, DIM))
            self._draw()
