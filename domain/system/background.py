"""Starts a process that outlives this one."""

import subprocess
from collections.abc import Mapping, Sequence
from threading import Thread


def start_in_background(
    command: Sequence[str], log: str, environment: Mapping[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    with open(log, "ab") as output:
        process = subprocess.Popen(
            command,
            cwd="/",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    # A child that nobody waits for would seem alive for as long as this process is.
    Thread(target=process.wait, daemon=True).start()
    return process
