"""Opens the dashboard. A child process evaluates the workspace while this one imports Textual."""

from __future__ import annotations

import atexit
import codecs
import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

from gatedeck.app.settings import read_settings
from gatedeck.domain import api
from gatedeck.domain.errors import BUG, GatedeckError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from gatedeck.widgets.view import View


def _build_first_view(directory: str) -> View:
    """Builds the first view, without the data that is slow to send and that no list shows.

    The loader's full view follows at once.
    """
    api.start_git_status(directory)
    from gatedeck.app.dashboard.loader import view_of

    view = view_of(api.look_around(api.Workspace.open(directory)))
    gates = [status._replace(record=None, bindings=()) for status in view.board.gates]
    missions = [status._replace(mission=status.mission._replace(terms={})) for status in view.board.missions]
    return view._replace(board=view.board._replace(gates=gates, missions=missions))


def _evaluate_in_child(directory: str) -> Future[View | None]:
    """Builds the first view in a child process, because a thread would share the GIL with the imports.

    If the child fails, the result is None. The loader then evaluates the workspace itself and reports the cause.
    """
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(pickle.dumps(_build_first_view(directory)))
        finally:
            os._exit(0)
    os.close(writing)
    from concurrent.futures import Future

    def receive() -> None:
        view = None
        with open(reading, "rb") as pipe, suppress(Exception):
            view = pickle.loads(pipe.read())
        future.set_result(view)
        os.waitpid(child, 0)

    def stop_child() -> None:
        if not future.done():
            os.kill(child, signal.SIGTERM)

    future: Future[View | None] = Future()
    Thread(target=receive, daemon=True).start()
    atexit.register(stop_child)
    return future


def open_dashboard(directory: str, *, of_all: bool = False) -> int:
    if codecs.lookup(sys.stdout.encoding).name != "utf-8":
        raise GatedeckError(
            f"the dashboard needs UTF-8, and this terminal is set to {sys.stdout.encoding}; "
            "set LANG to a UTF-8 locale, or add --no-ui"
        )
    settings = read_settings()
    first_view = None if of_all else _evaluate_in_child(directory)
    # A key press waits this long for a busy thread, each time that it needs the GIL.
    sys.setswitchinterval(0.0005)
    from gatedeck.app.dashboard.app import Dashboard

    app = Dashboard(directory, settings, first_view, of_all=of_all)
    gc.freeze()
    signal.signal(signal.SIGHUP, app.hang_up)
    app.run()
    if app.failure:
        raise app.failure
    return BUG if app.return_code else 0
