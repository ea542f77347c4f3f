"""Inspects an agent's process by its id."""

import os
import subprocess
from contextlib import suppress
from functools import cache

from gatedeck.domain.system.environment import MARKER
from gatedeck.domain.vendors.registry import all_vendors, vendor_named


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


@cache
def pid_space() -> int:
    """Identifies this process's pid namespace. It is zero on a system that has only one."""
    with suppress(OSError):
        return os.stat("/proc/self/ns/pid").st_ino
    return 0


def serves_many_panes(agent: str, pid: int) -> bool:
    """Returns whether the process is a daemon that runs the hooks of all an agent's sessions.

    Its variables are those of the pane that started it, so they do not locate a session.
    """
    subcommand = vendor_named(agent).daemon_subcommand
    if not subcommand:
        return False
    with suppress(OSError):
        shown = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True)
        return subcommand.encode() in shown.stdout.split()[1:3]
    return False


def agent_process_in(folder: str, except_marked: str = "") -> str:
    """Names a process that may be an agent and that works in this folder; empty if there is none.

    It leaves out the processes of the launch whose id is `except_marked`.
    """
    import psutil

    names = {name for vendor in all_vendors() for name in vendor.process_names}
    for process in psutil.process_iter(["name", "cwd"]):
        if process.info["name"] not in names or not f"{process.info['cwd']}/".startswith(f"{folder}/"):
            continue
        with suppress(psutil.NoSuchProcess):
            marker = (process.as_dict(["environ"])["environ"] or {}).get(MARKER, "")
            if not (except_marked and except_marked in marker):
                return f"{process.info['name']} (process {process.pid})"
    return ""
