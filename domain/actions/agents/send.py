"""Sends a message to an agent."""

import os
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gatedeck.domain.actions.agents.agents import look_around_with_panes
from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.messages import MESSAGES
from gatedeck.domain.agents.wake import tell
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import GONE, Agent
from gatedeck.domain.text import join_first
from gatedeck.domain.vendors.registry import LAUNCHED_AGENT
from gatedeck.domain.workspace import Workspace

LONGEST_MESSAGE = 5000
_POLL_SECONDS = 0.1


class Sent(NamedTuple):
    """`agent` is as it stands afterwards."""

    agent: Agent
    is_delivered: bool


def find_agent(agents: Sequence[Agent], name: str) -> Agent:
    """Finds an agent by its id or pane, by its work, by its branch, or by its kind."""
    folded = f"/{name}".casefold()
    tests: list[Callable[[Agent], bool]] = [
        lambda agent: name in (agent.id, agent.name, agent.name.partition(" ")[2]),
        lambda agent: any(f"/{work}".casefold().endswith(folded) for work in (agent.work, *agent.claims) if work),
        lambda agent: name == agent.branch,
        lambda agent: name == agent.session.agent,
    ]
    for fits in tests:
        found = list(filter(fits, agents))
        found = [agent for agent in found if agent.session.state != GONE] or found
        if len(found) > 1:
            raise GatedeckError(f"'{name}' could be any of {join_first([agent.name for agent in found], 6)}")
        if found:
            return found[0]
    raise RefusedError(f"no agent is known as '{name}', or works on it; `gatedeck agents` lists them")


def send(workspace: Workspace, target: str, text: str, *, wait: float = 0, actor: Actor | None = None) -> Sent:
    """Gets a message to an agent, and wakes it if it has stopped. It waits for the delivery for `wait` seconds."""
    if not 0 < len(text.strip()) <= LONGEST_MESSAGE:
        raise GatedeckError(
            f"a message has from 1 to {LONGEST_MESSAGE:,} characters; put more in a file, and name that"
        )
    actor = actor or Actor.here(workspace.git)
    # Two of them could wake each other without end, past every limit on attempts and cost.
    if not actor.is_human and os.environ.get(LAUNCHED_AGENT):
        raise RefusedError('a launched agent sends no messages; `gatedeck ask "..."` reaches your human')
    agent = find_agent(look_around_with_panes(workspace).agents, target)
    there = Workspace(agent.worktree)
    if actor.is_human and agent.launch:
        LaunchFiles(there.git).update(retries=(), problem="")
    sender = actor.name if actor.is_human else f"another agent, {actor.name},"
    message = tell(agent, f"{sender} says: {text.strip()}")
    deadline = time.monotonic() + wait
    while MESSAGES.get(there.storage, message.id) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    now = next((one for one in look_around_with_panes(workspace).agents if one.id == agent.id), agent)
    return Sent(now, MESSAGES.get(there.storage, message.id) is None)
