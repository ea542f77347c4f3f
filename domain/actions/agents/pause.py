"""Pauses the supervision of agents, or takes it up again."""

import time

from gatedeck.domain.actions.decide.common import require_human
from gatedeck.domain.agents.pause import PAUSES, Pause
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.workspace import Workspace


def pause(workspace: Workspace, on: bool = True, *, actor: Actor | None = None) -> None:
    """Turns the pause on or off.

    While it is on, the hooks of every worktree let each agent stop and edit. The gates are judged as usual.
    """
    if on:
        human = require_human(workspace, actor, "pause the supervisor")
        PAUSES.put(workspace.storage, "", Pause(human.name, time.time()))
    else:
        for storage in workspace.every_storage():
            PAUSES.remove(storage, "")
