"""Who is acting, and whether that can be taken for a human."""

import os
from typing import NamedTuple, Self

from gatedeck.domain.git.client import Git
from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.model.channels import DASHBOARD, PROMPT
from gatedeck.domain.system.location import current_location, named_sessions
from gatedeck.domain.vendors.registry import agent_variables


def agent_variable() -> str:
    """The variable that marks this shell as an agent's, if one does."""
    return next((name for name in agent_variables() if os.environ.get(name, "0") not in ("", "0", "false")), "")


class Actor(NamedTuple):
    """`agent` names the agent whose variable is set. A tmux pane can inherit one, so it is only a hint."""

    name: str
    channel: str = "api"
    agent: str = ""
    # Whether the name was given. Two workers may well have the same default one.
    is_named: bool = True
    # The file of an SSH key to sign with, if not the usual one; and whether this act is a decision to sign.
    key: str = ""
    decides: bool = False
    location: SessionLocation = SessionLocation()
    sessions: tuple[str, ...] = ()

    @classmethod
    def here(cls, git: Git, channel: str = "api", name: str | None = None) -> Self:
        actor = cls(name or "", channel, agent_variables().get(agent_variable(), ""), bool(name))
        # The dashboard's pane is no agent's.
        actor = (
            actor if channel == DASHBOARD else actor._replace(location=current_location(), sessions=named_sessions())
        )
        return actor if name else actor._replace(name=user_name(git) if actor.is_human else actor.agent)

    @property
    def is_human(self) -> bool:
        return not self.agent or self.channel in (PROMPT, DASHBOARD)

    def as_json(self) -> dict[str, str]:
        fields = {"name": self.name, "role": "human" if self.is_human else "agent", "channel": self.channel}
        return fields | ({"agent": self.agent} if self.agent else {})


def user_name(git: Git) -> str:
    return git.query("config", "user.name") or os.environ.get("USER") or "unknown"
