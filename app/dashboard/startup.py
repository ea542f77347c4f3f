"""Opens the dashboard. Another process takes the first look at the workspace while this one imports Textual."""

from __future__ import annotations

import atexit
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
from gatedeck.domain.errors import BUG

if TYPE_CHECKING:
    from concurrent.futures import Future

    from gatedeck.widgets.view import View


def _first_view(directory: str) -> View:
    """Less what takes long to send and is in no list. The loader's own view follows at once."""

    api.start_git_status(directory)
    from gatedeck.app.dashboard.loader import view_of

    view = view_of(api.look_around(api.Workspace.open(directory)))
    gates = [status._replace(record=None, bindings=()) for status in view.board.gates]
    missions = [status._replace(mission=status.mission._replace(terms={})) for status in view.board.missions]
    return view._replace(board=view.board._replace(gates=gates, missions=missions))


def _look_in_a_child(directory: str) -> Future[View | None]:
    """A thread would share Python's lock with the imports. If the child fails, the loader looks, and says why."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(pickle.dumps(_first_view(directory)))
        finally:
            os._exit(0)
    os.close(writing)
    from concurrent.futures import Future

    def receive() -> None:
        view = None
        with open(reading, "rb") as pipe, suppress(Exception):
            view = pickle.loads(pipe.read())
        look.set_result(view)
        os.waitpid(child, 0)

    def give_up() -> None:
        if not look.done():
            os.kill(child, signal.SIGTERM)

    look: Future[View | None] = Future()
    Thread(target=receive, daemon=True).start()
    atexit.register(give_up)
    return look


def open_dashboard(directory: str) -> int:
    settings, first_look = read_settings(), _look_in_a_child(directory)
    # A key waits this long for a busy thread, each time that it needs Python's lock.
    sys.setswitchinterval(0.0005)
    from gatedeck.app.dashboard.app import Dashboard

    app = Dashboard(directory, settings, first_look)
    gc.freeze()
    signal.signal(signal.SIGHUP, app.hang_up)
    app.run()
    if app.failure:
        raise app.failure
    return BUG if app.return_code else 0
