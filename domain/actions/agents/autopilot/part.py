"""Reads how one part of a mission stands: its worktree, its launch and its agent."""

import time

from gatedeck.domain.actions.work.finish.uncommitted import uncommitted_work
from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.agents.states import agents_in
from gatedeck.domain.agents.wake import WAKING_SECONDS
from gatedeck.domain.model.agents import HELD, IN_PLAN_MODE, INTERRUPTED, WAITING, WORKING, Agent
from gatedeck.domain.model.board import MissionStatus, SubStatus
from gatedeck.domain.text import join_first, shell_word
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

    @property
    def others_work(self) -> str:
        """Says whose work is in its checkout, if that is not its agent's. Autopilot neither edits nor commits that."""
        if self.there is None:
            return ""
        if self.launch:
            evaluation = self.there.evaluate()
            claim = evaluation.context(evaluation.owner(self.id)).work_state(self.id).claim
            if claim and claim.actor["role"] == "human":
                return f"{claim.holder} has taken it over; `gatedeck release {shell_word(self.id)}` gives it back"
        elif not self.there.git.layout.is_linked_worktree:
            return f"its branch is checked out in {self.there.root}; switch to another one there"
        elif paths := uncommitted_work(self.there):
            return f"{self.there.root} has uncommitted work ({join_first(paths)}); commit it, or put it aside"
        return ""
