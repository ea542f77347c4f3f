"""`run --watch`: runs each gate once for each content that it sees."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Event

from gatedeck.app.cli.terminal import Printer
from gatedeck.app.watcher import Watcher
from gatedeck.domain import api
from gatedeck.domain.model.board import STALE
from gatedeck.domain.model.outcome import NOT_RUN, VOID

_SETTLE_SECONDS = 0.1
# Polling catches the changes that the watcher missed.
_POLL_SECONDS = 5


def keep_running(
    workspace: api.Workspace,
    once: Callable[..., api.RunReport],
    tell: Callable[[api.RunReport], None],
    err: Printer,
    *,
    force: bool,
) -> None:
    """Runs the gates after each change, until it is interrupted."""
    changed = Event()
    watcher = Watcher(lambda root: changed.set())
    # The content on which a gate was last left unmet. Running it there again could go on for ever.
    tried: dict[str, Sequence[str]] = {}
    previously_void: set[str] = set()
    shown = None
    try:
        with suppress(KeyboardInterrupt):
            while True:
                watcher.follow([workspace.checkout()])
                changed.clear()
                report = once(force=force, skip=lambda status: tried.get(status.id) == status.bindings)
                # A void run is tried again, since somebody's edit may have caused it. The second in a row is not.
                void = {outcome.gate.id for outcome in report.outcomes if outcome.result == VOID}
                to_retry = void - previously_void
                ran = {outcome.gate.id for outcome in report.outcomes if outcome.result != NOT_RUN} - to_retry
                for status in report.board.unmet:
                    if status.id in ran and (status.id in void or status.state != STALE):
                        tried[status.id] = status.bindings
                previously_void = void
                force = False
                state = [(status.id, status.state) for status in report.board.gates], report.board.errors
                if ran or state != shown:
                    shown = state
                    tell(report)
                    err.line("Watching for changes; Ctrl-C ends it.")
                changed.wait(_POLL_SECONDS)
                time.sleep(_SETTLE_SECONDS)
    finally:
        watcher.stop()
