"""What can be known of an agent's process from its id."""

import os
import subprocess
from contextlib import suppress
from functools import cache


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


@cache
def pid_space() -> int:
    """Zero on a system that has only one."""
    with suppress(OSError):
        return os.stat("/proc/self/ns/pid").st_ino
    return 0


def serves_many_panes(agent: str, pid: int) -> bool:
    """Codex runs every session's hooks from one daemon, whose variables are those of the pane that started it."""
    if agent != "codex":
        return False
    with suppress(OSError):
        shown = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True)
        return b"app-server" in shown.stdout.split()[1:3]
    return False
