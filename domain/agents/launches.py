"""Stores a worktree's launch, and starts and stops the process that runs its agent.

The launch is kept in the worktree's own git folder. It goes with the worktree, and a sandboxed agent cannot rewrite it.
"""

import os
import signal
import time
from contextlib import AbstractContextManager, suppress
from typing import Any

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.launching.launch import Launch, LaunchSettings
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.run_locks import is_locked
from gatedeck.domain.system.storage import Storage, lock_folder

LAUNCH_FOLDER = "gatedeck/launch"
AUTOPILOT_FOLDER = "gatedeck/autopilot"

_POLL_SECONDS = 0.02
_START_SECONDS = 30
_STOP_SECONDS = 15


def _launch(settings: list[Any], **fields: Any) -> Launch:
    return Launch(settings=LaunchSettings(*settings), **fields)


_LAUNCHES = JsonStore("launch", _launch, folder=LAUNCH_FOLDER)


def autopilot_lock(git: Git, mission_id: str) -> str:
    """Gives the path of the file that a mission's autopilot locks while it runs."""
    return f"{git.layout.common_dir}/{AUTOPILOT_FOLDER}/{stem(mission_id)}.lock"


class LaunchFiles:
    """The files of the launch in one worktree. There may be no launch."""

    def __init__(self, git: Git) -> None:
        self._git, self._storage = git, Storage(git.layout.git_dir)
        self.lock = self._storage.path(f"{LAUNCH_FOLDER}/running.lock")
        self.log = self._storage.path(f"{LAUNCH_FOLDER}/output.log")
        self.prompt = self._storage.path(f"{LAUNCH_FOLDER}/prompt.md")

    def read(self) -> Launch | None:
        return _LAUNCHES.get(self._storage, self._git.layout.prefix)

    def write(self, launch: Launch) -> None:
        _LAUNCHES.put(self._storage, self._git.layout.prefix, launch, durable=True)

    def update(self, **fields: Any) -> Launch:
        with lock_folder(os.path.dirname(self.lock)):
            before = self.read()
            if before is None:
                raise RefusedError(f"no agent was launched in {self._git.root}")
            if (launch := before._replace(**fields)) != before:
                self.write(launch)
            return launch

    @property
    def is_running(self) -> bool:
        return is_locked(self.lock)

    def turn_to_start(self) -> AbstractContextManager[None]:
        """Only one process at a time may find that the agent is not running, and start it."""
        return lock_folder(os.path.dirname(self._storage.prepare(f"{LAUNCH_FOLDER}/starting/lock")))

    def start(self) -> str:
        """Starts the agent, or starts it again. Gives the name of the tmux session of its window, if it has one."""
        from gatedeck.domain.agents.spawn import spawned_runner

        launch = self.update(pid=0, problem="", stop_reason="", is_excused=False, denied=(), is_merged=False)
        with spawned_runner(self._git, launch, self.log) as (socket, session_name):
            deadline = time.monotonic() + _START_SECONDS
            while not (self.read() or launch).pid:
                if time.monotonic() > deadline:
                    raise RefusedError(f"{launch.settings.agent} has not started; see {self.log}")
                time.sleep(_POLL_SECONDS)
        self.update(socket=socket)
        return session_name

    def stop(self, reason: str = "it was stopped", *, is_its_fault: bool = False) -> None:
        """Ends the agent's program, and whatever that has started."""
        from gatedeck.domain.system.leftovers import end_leftovers

        launch = self.read()
        if launch is None:
            return
        if launch.pid and self.is_running:
            self.update(stop_reason=reason, is_excused=not is_its_fault)
            with suppress(ProcessLookupError):
                os.kill(launch.pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        while self.is_running and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        end_leftovers(launch.id, [os.getpid()])
