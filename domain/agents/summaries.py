"""Stores the latest summary of each mission's autopilot. It outlasts the worktrees that it tells of."""

from typing import Any

from gatedeck.domain.agents.launches import AUTOPILOT_FOLDER, autopilot_lock
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.launching.autopilot import PartReport, Summary
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.run_locks import is_locked
from gatedeck.domain.system.storage import Storage


def _summary(parts: list[list[Any]], **fields: Any) -> Summary:
    return Summary(parts=[PartReport(*part) for part in parts], **fields)


_SUMMARIES = JsonStore("summary", _summary, folder=AUTOPILOT_FOLDER)


def read_summary(git: Git, mission_id: str) -> Summary | None:
    return _SUMMARIES.get(Storage(git.layout.common_dir), mission_id)


def write_summary(git: Git, summary: Summary) -> None:
    _SUMMARIES.put(Storage(git.layout.common_dir), summary.mission, summary)


def all_summaries(git: Git) -> list[Summary]:
    return list(_SUMMARIES.all(Storage(git.layout.common_dir)))


def running_autopilots(git: Git) -> list[Summary]:
    return [
        summary for summary in all_summaries(git) if summary.pid and is_locked(autopilot_lock(git, summary.mission))
    ]
