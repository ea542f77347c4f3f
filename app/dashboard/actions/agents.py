"""The keys that launch agents and reach them."""

from __future__ import annotations

from collections.abc import Mapping

from gatedeck.app.dashboard.actions.base import KeyActions, Step
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.agents import Agent, Question
from gatedeck.domain.model.board import FINISHED, MissionStatus, SubStatus
from gatedeck.domain.model.launching.autopilot import Limits
from gatedeck.domain.model.launching.launch import DEFAULT, PERMISSIONS, LaunchSettings
from gatedeck.domain.model.views import Section
from gatedeck.widgets.form_dialog import Field, Form


class AgentsKeys(KeyActions):
    def _agent_fields(self) -> list[Field]:
        try:
            agent = api.choose_agent(self._workspace, self._evaluation, LaunchSettings(headless=True)).agent
        except GatedeckError:
            agent = ""
        return [
            Field("Agent", "claude, codex, gemini, copilot, cursor or opencode", agent),
            Field("Permissions", " or ".join(PERMISSIONS), DEFAULT),
        ]

    def _selected_work(self) -> str:
        """Names the selected piece of work, if an agent can be launched on it."""
        item = self._item
        if isinstance(item, Agent) and item.launch and not item.is_running:
            return item.branch
        is_one_piece = isinstance(item, SubStatus) or (isinstance(item, MissionStatus) and not item.sub_missions)
        if is_one_piece and isinstance(item, SubStatus | MissionStatus) and item.state not in FINISHED:
            return item.id
        return ""

    def launch(self) -> Step:
        work = self._selected_work()
        # A new task is cut from the dashboard's own branch, whatever is selected.
        workspace = self._workspace if work else self._own_workspace

        def act(choice: str, values: Mapping[str, str]) -> str:
            settings = LaunchSettings(values["Agent"], choice == "Headless", values["Permissions"].lower())
            launched = api.launch(
                workspace, work or values["Task"], settings=settings, actor=self._actor, options=self._options
            )
            message = f"Launched {launched.launch.settings.agent} on {launched.isolation.branch}."
            if not launched.has_hooks:
                message += f" It may lack hooks: `gatedeck install {launched.launch.settings.agent}`."
            return message

        fields = self._agent_fields()
        if not work:
            fields.insert(0, Field("Task", "in plain words; or the name of a part"))
        return Step(act, Form(f"Launch {work or 'a task'}", fields, ["In a window", "Headless"]))

    def send(self) -> Step:
        if isinstance(self._item, Question):
            raise RefusedError("e answers the question.")
        agents = api.look_around_with_panes(self._workspace).agents
        if isinstance(self._item, Agent):
            agent = api.find_agent(agents, self._item.id)
        else:
            agent = api.find_agent(agents, self._owner_id())

        def act(choice: str, values: Mapping[str, str]) -> str:
            api.send(self._workspace, agent.id, values["Message"], actor=self._actor)
            return f"Sent. ✉ marks {agent.name} until it has heard that."

        return Step(act, Form(f"Message to {agent.name} on {agent.branch}", [Field("Message")], ["Send"]))

    def autopilot(self) -> Step:
        mission = self._mission()
        if mission.notes.is_permanent:
            raise RefusedError("Autopilot runs a mission, and none is open. L launches a task.")
        if any(summary.mission == mission.id for summary in api.running_autopilots(self._workspace.git)):
            return self._stop_autopilot(mission.id)

        def act(choice: str, values: Mapping[str, str]) -> str:
            arguments = [f"--{name.lower()}={value}" for name, value in values.items() if value]
            if choice == "Headless":
                arguments.append("--headless")
            api.start_autopilot(self._workspace, mission.id, arguments)
            return f"Autopilot is running {mission.id}, and goes on if you quit."

        about = "It launches each part that is ready, and merges what passes into the mission's own branch."
        fields = [*self._agent_fields(), Field("Jobs", "agents at once", str(Limits().jobs))]
        return Step(act, Form(f"Autopilot for {mission.id}", fields, ["Start", "Headless"], [Section("", about)]))

    def _stop_autopilot(self, mission_id: str) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            api.stop_autopilot(self._workspace, mission_id)
            return "Autopilot has stopped. A goes on from here."

        about = "Its headless agents stop too. Their work stays in their worktrees."
        return Step(act, Form(f"Stop the autopilot of {mission_id}", [], ["Stop"], [Section("", about)]))
