"""Opens the dashboard. Another process takes the first look at the workspace while this one imports Textual."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe, get_context
from typing import cast

from ..domain.agents.room import look_around
from ..domain.workspace import Workspace
from ..widgets.view import View
from .loading import Loader, view_of
from .settings import read_settings


def _lightened(view: View) -> View:
    """Less what takes long to send and is in no list. The loader's own view follows at once."""
    gates = [status._replace(record=None, bindings=()) for status in view.board.gates]
    missions = [status._replace(mission=status.mission._replace(terms={})) for status in view.board.missions]
    return view._replace(board=view.board._replace(gates=gates, missions=missions))


def _look_in_a_child(workspace: Workspace) -> Callable[[], View | None]:
    """A thread would share Python's lock with the imports. If the child fails, the loader looks, and says why."""
    reading, writing = Pipe(duplex=False)

    def look() -> None:
        reading.close()
        with suppress(BaseException):
            writing.send(_lightened(view_of(look_around(workspace))))

    def wait() -> View | None:
        with reading, suppress(EOFError, OSError):
            return cast(View, reading.recv())
        return None

    with writing:
        get_context("fork").Process(target=look, daemon=True).start()
    return wait


def open_dashboard(workspace: Workspace) -> int:
    settings = read_settings()
    loader = Loader(workspace, _look_in_a_child(workspace))
    from .dashboard import Dashboard

    app = Dashboard(workspace, settings, loader)
    # A key waits this long for a busy thread, each time that it needs Python's lock.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    signal.signal(signal.SIGHUP, app.hang_up)
    app.run()
    if app.failure:
        raise app.failure
    return 70 if app.return_code else 0
