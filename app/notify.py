"""Runs the user's `notify` command when something new needs them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from gatedeck.app.settings import read_settings
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.text import literal, one_line

if TYPE_CHECKING:
    from gatedeck.domain.model.agents import Need


def _command() -> str:
    # The dashboard reports a broken settings file. It must not get in an agent's way.
    with suppress(GatedeckError, OSError):
        return read_settings().notify
    return ""


def notify(workspace: api.Workspace, needs: Sequence[Need]) -> None:
    """`needs` is the repository's whole queue. An item's text reaches the command in variables, never as shell code."""
    if not (command := _command()):
        return
    with suppress(GatedeckError, OSError):
        root = api.main_root(workspace)
        for need in api.take_new_needs(workspace, needs):
            text = literal(one_line(f"{os.path.basename(root)}: {need.text}", 300))
            variables = {"GATEDECK_MESSAGE": text, "GATEDECK_REPOSITORY": root, "GATEDECK_KIND": need.kind}
            api.start_in_background(["sh", "-c", command], os.devnull, os.environ | variables)


def notify_in_background(folder: str) -> None:
    """For a hook or a command that may have added to the queue, and that must not wait for it to be worked out."""
    if _command():
        with suppress(OSError):
            api.start_in_background([api.own_program(), "-C", os.path.abspath(folder), "status", "--line"], os.devnull)
