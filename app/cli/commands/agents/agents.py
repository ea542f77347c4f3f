"""The `agents` command."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.commands.agents.pause import PAUSED
from gatedeck.app.cli.render import state_span
from gatedeck.app.cli.terminal import Span
from gatedeck.domain import api
from gatedeck.domain.text import age, one_line
from gatedeck.widgets.symbols import BOLD, DIM, WARN, YOU

if TYPE_CHECKING:
    from gatedeck.domain.model.agents import Agent, Need


def _agent_row(agent: Agent) -> list[Span]:
    state = state_span(agent.session.state)
    claims = ", ".join(agent.claims)
    return [state, agent.age, agent.name, agent.branch, claims, (agent.session.note, DIM)]


def _need_row(need: Need) -> list[Span]:
    question = f"[{need.about.id}] " if need.kind == "question" else ""
    return [("◆", YOU), age(time.time() - need.since), question + one_line(need.text, 400)]


class Agents(Command):
    examples = ("gatedeck agents", "gatedeck agents --json")

    def run(self) -> int:
        room = api.look_around_with_panes(self.workspace)
        queue = api.needs(room)
        if self.terminal.as_json:
            agents = [agent.as_json() | {"screen": api.tmux.screen_of(agent)} for agent in room.agents]
            self.terminal.result(
                {"paused": bool(room.pause), "agents": agents, "needs_you": [n.as_json() for n in queue]}
            )
            return 0
        self.out.table([_agent_row(agent) for agent in room.agents], indent="")
        if not room.agents:
            self.out.line("No agent is seen; `gatedeck install` sets hooks up.")
        if queue:
            self.out.line()
            self.out.line(("Needs you", BOLD))
            self.out.table([_need_row(need) for need in queue])
        if room.pause:
            self.out.line((PAUSED, WARN))
        return 0
