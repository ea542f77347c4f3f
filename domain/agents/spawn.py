"""Starts `gatedeck run-agent`, in a tmux window or in the background, with the variables that its agent is to get."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from gatedeck.domain.git.client import Git
from gatedeck.domain.model.launching.launch import Launch
from gatedeck.domain.system import tmux
from gatedeck.domain.system.background import start_in_background
from gatedeck.domain.system.environment import clean_environment, without_agent_variables
from gatedeck.domain.system.own_program import own_program

# These describe a terminal, so an agent gets those of its own.
_TERMINAL_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES")


def _in_this_checkout(folder: str, top: str, tops: list[str]) -> str:
    """Moves a folder of another checkout, such as an activated virtual environment, to its twin in this one."""
    for other in tops:
        twin = top + folder.removeprefix(other)
        if folder.startswith(f"{other}/") and os.path.isdir(twin):
            return twin
    return folder


def _agents_environment(git: Git) -> dict[str, str]:
    inherited = without_agent_variables(clean_environment())
    environment = {name: value for name, value in inherited.items() if name not in _TERMINAL_VARIABLES}
    tops = [top for top, _ in Git(git.top).worktrees()]
    for name in environment.keys() & {"PATH", "VIRTUAL_ENV", "PYTHONPATH"}:
        folders = environment[name].split(os.pathsep)
        environment[name] = os.pathsep.join(_in_this_checkout(folder, git.top, tops) for folder in folders)
    # The agent and its hooks call gatedeck by name.
    path = environment.get("PATH", os.defpath)
    if not shutil.which("gatedeck", path=path) and (folder := os.path.dirname(own_program())):
        environment["PATH"] = f"{path}{os.pathsep}{folder}"
    return environment | {"PWD": git.root}


@contextmanager
def spawned_runner(git: Git, launch: Launch, log: str) -> Iterator[tuple[str, str]]:
    """Gives the tmux socket and session of the new process, if it has a window. Wait for it inside the block."""
    command = [own_program(), "-C", git.root, "run-agent"]
    environment = _agents_environment(git)
    if launch.settings.headless:
        start_in_background(command, log, environment)
        yield "", ""
        return
    # A window gets its server's variables. Ours go by a private file, as any user can read a command's arguments.
    with tempfile.NamedTemporaryFile("w", prefix="gatedeck-environment-") as file:
        json.dump(environment, file)
        file.flush()
        repository = os.path.basename(next(Git(git.top).worktrees())[0])
        title = git.query("branch", "--show-current") or launch.work
        yield tmux.open_window(launch.socket, f"gatedeck-{repository}", title, [*command, "--environment", file.name])


def adopt_environment(path: str) -> None:
    """Gives this process the variables from the file that `spawned_runner` wrote, and keeps those of its terminal."""
    with open(path, encoding="utf-8") as file:
        given = json.load(file)
    own = {name: os.environ[name] for name in _TERMINAL_VARIABLES if name in os.environ}
    os.environ.clear()
    os.environ.update(given | own)
