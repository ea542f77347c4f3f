"""Finds what belongs to a selected row: its gate or work, its worktree, its agent, its file and its assets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from gatedeck.domain import api
from gatedeck.domain.model.agents import DONE, Agent, Question
from gatedeck.domain.model.board import FINISHED, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import Problem, Target
from gatedeck.domain.model.paths import ASSETS
from gatedeck.domain.model.views import Decision, Event
from gatedeck.widgets.view import Item, MissionTask, View


def target_of(item: Item | None) -> Target | None:
    if isinstance(item, GateStatus):
        return item.gate
    if isinstance(item, MissionTask):
        return item.mission.mission
    if isinstance(item, SubStatus | MissionStatus):
        return item.owner
    return None


def worktree_of(item: Item | None) -> str:
    """Returns the root of the item's worktree, or "" for the dashboard's own."""
    if isinstance(item, MissionTask):
        item = item.mission
    return getattr(item, "worktree", "")


def awaits_review(item: Item | None) -> bool:
    """Whether the human's next step with this row is to read the work."""
    if isinstance(item, GateStatus):
        return item.traits.is_review and not item.met() and not item.is_escalated
    if isinstance(item, Agent):
        return item.session.state == DONE and not (item.launch and item.launch.is_merged)
    return isinstance(item, SubStatus | MissionStatus) and bool(item.worktree) and item.state in FINISHED


def agent_of(item: Item | None, view: View) -> Agent | None:
    """Returns the selected agent, or the agent that asked the selected question."""
    if isinstance(item, Question):
        return next((agent for agent in view.agents if any(one.id == item.id for one in agent.questions)), None)
    return item if isinstance(item, Agent) else None


def location_of(item: Item | None) -> tuple[str, int | None] | None:
    """Returns the file and the line to open in an editor, if the item has a file."""
    if isinstance(item, Event):
        if "file" not in item.details:
            return None
        return item.details["file"], item.details.get("line")
    if isinstance(item, Decision):
        return item.file, None
    if isinstance(item, MissionTask):
        return item.mission.mission.notes.tasks_file, item.task.line
    source = item if isinstance(item, Problem) else target_of(item)
    if source and source.file != ".":
        return source.file, source.line
    return None


def text_to_copy(item: Item | None) -> str:
    if isinstance(item, MissionStatus):
        return api.mermaid(item)
    if next_command := getattr(item, "next", None):
        return str(next_command)
    return str(getattr(item, "id", item or ""))


def assets_in(data: Mapping[str, Any]) -> list[Mapping[str, str]]:
    return [asset for asset in data.get("assets", ()) if os.path.dirname(asset["path"]) == ASSETS]


def assets_of(item: Item | None) -> list[Mapping[str, str]]:
    if isinstance(item, GateStatus) and item.record:
        return assets_in(item.record.data)
    if isinstance(item, Event):
        return assets_in(item.details)
    return []


def question_of(item: Item | None) -> Question | None:
    """Returns the selected question, or the first open one of the selected agent."""
    if isinstance(item, Agent):
        return next((question for question in item.questions if not question.answer), None)
    return item if isinstance(item, Question) else None
