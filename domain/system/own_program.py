"""Finds the `gatedeck` program of this installation."""

import os
import sysconfig


def own_program() -> str:
    """Gives its full path, so that it runs whether or not it is on the PATH. Failing that, it gives the bare name."""
    path = os.path.join(sysconfig.get_path("scripts"), "gatedeck")
    return path if os.access(path, os.X_OK) else "gatedeck"
