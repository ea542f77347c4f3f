"""Opens the dashboard. The first look at the workspace is taken while Textual is still being imported."""

import gc
import sys

from ..domain.workspace import Workspace
from .loading import Loader
from .settings import read_settings


def open_dashboard(workspace: Workspace) -> int:
    settings, loader = read_settings(), Loader(workspace)
    from .dashboard import Dashboard

    app = Dashboard(workspace, settings, loader)
    # A key waits this long for a busy thread, each time that it needs Python's lock.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    app.run()
    if app.failure:
        raise app.failure
    return 70 if app.return_code else 0
