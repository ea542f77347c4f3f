"""What a selected row stands for: its gate or work, its worktree, its agent, its file, its assets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from gatedeck.domain import api
from gatedeck.domain.model.agents import Agent, Question
from gatedeck.domain.model.board import GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Problem, Target
from gatedeck.domain.model.paths import ASSETS
from gatedeck.domain.model.views import Decision, Event
from gatedeck.widgets.view import Item, MissionTask, View


def target_of(item: Item | None) -> Target | None:
    if isinstance(item, GateStatus):
        return item.gate
    if isinstance(item, MissionTask):
        return item.mission.mission
    return item.owner if isinstance(item, SubStatus | MissionStatus) else None


def worktree_of(item: Item | None) -> str:
    """Empty for this one."""
    return getattr(item.mission if isinstance(item, MissionTask) else item, "worktree", "")


def agent_of(item: Item | None, view: View) -> Agent | None:
    """The agent itself, or the one that asks."""
    if isinstance(item, Question):
        return next((agent for agent in view.agents if item in agent.questions), None)
    return item if isinstance(item, Agent) else None


def place_of(item: Item | None) -> tuple[str, int | None] | None:
    if isinstance(item, Event):
        return (item.details["file"], item.details.get("line")) if "file" in item.details else None
    if isinstance(item, Decision):
        return item.file, None
    if isinstance(item, MissionTask):
        return item.mission.mission.notes.tasks_file, item.task.line
    found = item if isinstance(item, Problem) else target_of(item)
    return (found.file, found.line) if found and found.file != "." else None


def text_to_copy(item: Item | None) -> str:
    if isinstance(item, MissionStatus):
        return api.mermaid(item)
    return str(getattr(item, "next", None) or getattr(item, "id", item or ""))


def assets_in(data: Mapping[str, Any]) -> list[Mapping[str, str]]:
    return [asset for asset in data.get("assets", ()) if os.path.dirname(asset["path"]) == ASSETS]


def assets_of(item: Item | None) -> list[Mapping[str, str]]:
    if isinstance(item, GateStatus) and item.record:
        return assets_in(item.record.data)
    return assets_in(item.details) if isinstance(item, Event) else []
