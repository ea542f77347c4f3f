"""Starts an autopilot that outlives the dashboard, and stops one."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from gatedeck.domain.agents.launches import autopilot_lock
from gatedeck.domain.agents.summaries import running_autopilots
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.system.background import start_in_background
from gatedeck.domain.system.logs import tail
from gatedeck.domain.system.own_program import own_program
from gatedeck.domain.system.run_locks import is_locked
from gatedeck.domain.workspace import Workspace

_POLL_SECONDS = 0.05
_STOP_SECONDS = 60


def start_autopilot(workspace: Workspace, mission_id: str, arguments: Sequence[str]) -> None:
    """`arguments` are options of the command. It returns once the autopilot has begun, and raises if that refuses."""
    log = autopilot_lock(workspace.git, mission_id).removesuffix(".lock") + ".log"
    os.makedirs(os.path.dirname(log), exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(log)
    command = [own_program(), "-C", workspace.root, "autopilot", "--wait", *arguments, "--", mission_id]
    process = start_in_background(command, log)
    while not any(summary.pid == process.pid for summary in running_autopilots(workspace.git)):
        if process.returncode == 0:
            return
        if process.returncode is not None:
            raise RefusedError(tail(log, 1).removeprefix("gatedeck: "))
        time.sleep(_POLL_SECONDS)


def stop_autopilot(workspace: Workspace, name: str | None = None) -> list[str]:
    """Stops the autopilot of a mission, or every one, with its headless agents. Gives the ids of their missions."""
    wanted = None if name is None else workspace.evaluate().owner(name).id
    running = [summary for summary in running_autopilots(workspace.git) if wanted in (None, summary.mission)]
    if not running:
        raise RefusedError("no autopilot is running")
    for summary in running:
        with suppress(ProcessLookupError):
            os.kill(summary.pid, signal.SIGTERM)
    deadline = time.monotonic() + _STOP_SECONDS
    while any(is_locked(autopilot_lock(workspace.git, one.mission)) for one in running) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return [summary.mission for summary in running]
