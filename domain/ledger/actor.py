"""Tells who is acting, and whether they can be taken for a human."""

import os
from contextlib import suppress
from typing import NamedTuple, Self

from gatedeck.domain.git.client import Git
from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.model.records import DASHBOARD, PROMPT
from gatedeck.domain.system.location import current_location, named_sessions
from gatedeck.domain.vendors.registry import LAUNCHED_AGENT, agent_variables


def agent_variable() -> str:
    """Gives the name of the variable that marks this shell as an agent's, if there is one."""
    return next((name for name in agent_variables() if os.environ.get(name, "0") not in ("", "0", "false")), "")


class Actor(NamedTuple):
    """Whoever acts.

    `agent` names the agent whose variable is set. A tmux pane can inherit such a variable, so it is only a hint.
    """

    name: str
    channel: str = "api"
    agent: str = ""
    # Whether the name was given. Two workers may well have the same default one.
    is_named: bool = True
    # The file of the SSH key to sign with, if it is not the usual one.
    key: str = ""
    # Whether this act is a decision, and so is to be signed.
    decides: bool = False
    location: SessionLocation = SessionLocation()
    sessions: tuple[str, ...] = ()

    @classmethod
    def here(cls, git: Git, channel: str = "api", name: str | None = None) -> Self:
        variable = agent_variable()
        agent = os.environ[variable] if variable == LAUNCHED_AGENT else agent_variables().get(variable, "")
        actor = cls(name or "", channel, agent, bool(name))
        # The dashboard's pane is no agent's.
        if channel != DASHBOARD:
            actor = actor._replace(location=current_location(), sessions=named_sessions())
        if name:
            return actor
        if actor.is_human:
            return actor._replace(name=user_name(git))
        return actor._replace(name=actor.agent)

    @property
    def is_human(self) -> bool:
        return not self.agent or self.channel in (PROMPT, DASHBOARD)

    def as_json(self) -> dict[str, str]:
        fields = {"name": self.name, "role": "human" if self.is_human else "agent", "channel": self.channel}
        if self.agent:
            fields["agent"] = self.agent
        return fields


def user_name(git: Git) -> str:
    if name := git.query("config", "user.name") or os.environ.get("GIT_AUTHOR_NAME"):
        return name
    import getpass

    # A container's user may have no name at all.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"
