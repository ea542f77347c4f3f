"""The data of an agent that gatedeck has launched."""

from collections.abc import Sequence
from typing import NamedTuple

# What the agent may do without asking: whatever its own settings say, edit files, or anything.
DEFAULT, EDITS, ALL = "default", "edits", "all"
PERMISSIONS = (DEFAULT, EDITS, ALL)

# The id of a launched agent's session begins with this.
LAUNCHED = "launch-"
# The channel of the records that gatedeck writes for a launched agent.
LAUNCH = "launch"


class LaunchSettings(NamedTuple):
    """How an agent is started. `trust` waives its questions about the folder and its hooks."""

    agent: str = ""
    headless: bool = False
    permissions: str = DEFAULT
    trust: bool = False
    # More arguments for its program.
    arguments: Sequence[str] = ()
    # The most that one turn may cost, in US dollars, for a program that takes such a limit. Zero means no limit.
    budget: float = 0


class Launch(NamedTuple):
    """The agent of one worktree. `id` is that of its session, and lasts across restarts of its program."""

    id: str
    # The id of the mission or sub-mission. For a task in plain words, it is the project's.
    work: str
    task: str
    settings: LaunchSettings
    # For a program under `agents:`, its shell command.
    command: str = ""
    # The mission whose autopilot looks after it.
    autopilot: str = ""
    # The tmux server of its window.
    socket: str = ""
    # The process that runs its program. It is zero from when a start is asked for until that process has begun.
    pid: int = 0
    turns: int = 0
    # What all its turns have cost, and what the last one reported.
    cost: float = 0
    reported_cost: float = 0
    # Whether its last turn ran without any of its hooks.
    lacks_hooks: bool = False
    # Why gatedeck ended its last turn, if it did, and whether that was through no fault of the agent's.
    stop_reason: str = ""
    is_excused: bool = False
    # The tools that its program refused it in its last turn, if it changed nothing then.
    denied: Sequence[str] = ()
    # The times of the stops after which autopilot sent its work back.
    retries: Sequence[float] = ()
    # Why autopilot cannot go on with it without a human.
    problem: str = ""
    # What it was told for a turn that did not end well. Its next fresh prompt has that again.
    unhandled_news: str = ""
    # The files in which its last turn left a conflict.
    conflicts: Sequence[str] = ()
    # Whether its work is merged, and it has had no turn since.
    is_merged: bool = False

    @property
    def denial(self) -> str:
        more = EDITS if self.settings.permissions == DEFAULT else ALL
        return f"it was not allowed to use {', '.join(self.denied)}; start it again with --permissions {more}"
