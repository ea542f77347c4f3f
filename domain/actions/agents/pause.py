"""Pauses the supervision of agents, or takes it up again."""

import time

from gatedeck.domain.actions.decide.common import require_human
from gatedeck.domain.agents.pause import PAUSES, Pause
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.workspace import Workspace


def pause(workspace: Workspace, on: bool = True, *, actor: Actor | None = None) -> None:
    """While it is on, the hooks of every worktree let each agent stop and edit. The gates judge as ever."""
    if on:
        PAUSES.put(
            workspace.storage, "", Pause(require_human(workspace, actor, "pause the supervisor").name, time.time())
        )
    for storage in () if on else workspace.every_storage():
        PAUSES.remove(storage, "")
