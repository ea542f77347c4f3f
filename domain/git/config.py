"""Reads git's settings, only when they are needed."""

from collections.abc import Callable
from functools import cache

from gatedeck.domain.git.client import Git


def case_setting(git: Git) -> Callable[[], bool]:
    """Gives a function that tells whether the disk ignores letter case. It asks git at most once."""
    return cache(lambda: git.query("config", "--bool", "core.ignoreCase") == "true")
