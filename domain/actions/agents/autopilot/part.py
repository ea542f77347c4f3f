"""Reads how one part of a mission stands: its worktree, its launch and its agent."""

import time

from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.states import agents_in
from gatedeck.domain.agents.wake import WAKING_SECONDS
from gatedeck.domain.model.agents import HELD, IN_PLAN_MODE, INTERRUPTED, WAITING, WORKING, Agent
from gatedeck.domain.model.board import MissionStatus, SubStatus
from gatedeck.domain.workspace import Workspace


class Part:
    """One sub-mission, or the mission itself, as it stands in this round."""

    def __init__(self, status: SubStatus | MissionStatus, there: Workspace | None) -> None:
        self.status, self.id, self.there = status, status.id, there
        self.files = LaunchFiles(there.git) if there else None
        self.launch = self.files.read() if self.files else None
        self.agent: Agent | None = None
        if there and self.launch:
            self.agent = next((one for one in agents_in({there.root: there.evaluate()}) if one.launch), None)

    @property
    def is_busy(self) -> bool:
        """Whether its agent takes up one of the jobs. One that waits for a human in its pane does not."""
        if self.agent is None or (self.launch and self.launch.settings.headless):
            return bool(self.files and self.files.is_running) or bool(self.agent and self.agent.is_running)
        session = self.agent.session
        is_waking = bool(self.agent.undelivered) and time.time() - session.woken < WAKING_SECONDS
        return self.agent.is_running and (session.state in (WORKING, HELD) or is_waking)

    @property
    def awaited(self) -> str:
        """Says what its agent waits for a human to do, apart from deciding on a gate."""
        if self.agent is None:
            return ""
        session = self.agent.session
        if (session.state == WAITING and not session.gates) or session.note in (INTERRUPTED, IN_PLAN_MODE):
            return session.note
        return ""
