"""The `agents` command."""

from __future__ import annotations

import time
from argparse import ArgumentParser
from typing import TYPE_CHECKING

from gatedeck.app.cli.command import Command, add_all
from gatedeck.app.cli.commands.agents.pause import PAUSED
from gatedeck.app.cli.render import state_span
from gatedeck.app.cli.terminal import Span
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.text import age, one_line
from gatedeck.widgets.symbols import BOLD, DIM, WARN, YOU

if TYPE_CHECKING:
    from gatedeck.domain.model.agents import Agent, Need


def _agent_row(agent: Agent) -> list[Span]:
    state = state_span(agent.session.state)
    return [state, agent.age, agent.repository, agent.name, agent.branch, ", ".join(agent.claims), (agent.note, DIM)]


def _need_row(need: Need) -> list[Span]:
    question = f"[{need.about.id}] " if need.kind == "question" else ""
    return [
        ("◆", YOU),
        age(time.time() - need.since) if need.since else "",
        need.repository,
        question + one_line(need.text, 400),
    ]


class Agents(Command):
    examples = ("gatedeck agents", "gatedeck agents --all --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        add_all(parser)

    def _rooms(self) -> dict[str, api.Room]:
        """Gives each room by the name of its repository. Without `--all`, there is one, with no name."""
        if not self.args.all:
            return {"": api.look_around_with_panes(self.workspace)}
        rooms = {}
        for name, workspace in api.by_name(self.workspaces).items():
            try:
                rooms[name] = api.look_around_with_panes(workspace)
            except (GatedeckError, OSError) as error:
                self.terminal.err.line((f"{name} cannot be read: {error}", WARN))
        return rooms

    def run(self) -> int:
        rooms = self._rooms()
        agents = [agent._replace(repository=name) for name, room in rooms.items() for agent in room.agents]
        queue = [need._replace(repository=name) for name, room in rooms.items() for need in api.needs(room)]
        queue.sort(key=lambda need: need.since)
        is_paused = any(room.pause for room in rooms.values())
        autopilots = [summary for room in rooms.values() for summary in room.autopilots]
        if self.terminal.as_json:
            self.terminal.result(
                {
                    "paused": is_paused,
                    "agents": [agent.as_json() | {"screen": api.screen_of(agent)} for agent in agents],
                    "needs_you": [need.as_json() for need in queue],
                    "autopilots": [summary.as_json() for summary in autopilots],
                }
            )
            return 0
        self.out.table([_agent_row(agent) for agent in agents], indent="")
        if not agents:
            self.out.line("No agent is seen; `gatedeck install` sets hooks up, and `gatedeck launch` starts one.")
        for summary in autopilots:
            self.out.line(f"Autopilot is running {summary.mission}: {summary.progress}.")
        if queue:
            self.out.line()
            self.out.line(("Needs you", BOLD))
            self.out.table([_need_row(need) for need in queue])
        if is_paused:
            self.out.line((PAUSED, WARN))
        return 0
