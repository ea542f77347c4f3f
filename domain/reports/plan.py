"""Works out a mission's order of work, and exports it for other tools."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.board import MissionStatus
from gatedeck.domain.model.dag_layout import critical_path
from gatedeck.domain.reports.overlaps import Overlap, overlaps


class MissionPlan(NamedTuple):
    status: MissionStatus
    order: list[str]
    levels: list[list[str]]
    critical_path: list[str]
    overlaps: list[Overlap]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.status.id,
            "order": self.order,
            "levels": self.levels,
            "critical_path": self.critical_path,
            "overlaps": [overlap._asdict() for overlap in self.overlaps],
            "sub_missions": [sub.as_json() for sub in self.status.sub_missions],
        }


def plan_of(evaluation: Evaluation, status: MissionStatus) -> MissionPlan:
    subs = status.mission.sub_missions
    level_count = max((sub.level + 1 for sub in subs), default=0)
    levels: list[list[str]] = [[] for _ in range(level_count)]
    for sub in subs:
        levels[sub.level].append(sub.id)
    found = overlaps(evaluation.context(status.mission))
    return MissionPlan(status, [sub.id for sub in subs], levels, critical_path(subs), found)


def _labels(status: MissionStatus) -> dict[str, str]:
    return {
        sub.id: f"{sub.id.removeprefix(status.id + '/')}: {' '.join(sub.sub.title.split())} ({sub.state})"
        for sub in status.sub_missions
    }


def _edges(status: MissionStatus) -> list[tuple[str, str]]:
    known = {sub.id for sub in status.sub_missions}
    return [(other, sub.id) for sub in status.sub_missions for other in sub.sub.depends_on if other in known]


def mermaid(status: MissionStatus) -> str:
    labels = _labels(status)
    node = {sub_id: f"n{index}" for index, sub_id in enumerate(labels)}
    lines = ["flowchart TD"]
    for sub_id, label in labels.items():
        text = "".join(c if c.isalnum() or c in " :,.()-" else f"#{ord(c)};" for c in label)
        lines.append(f'  {node[sub_id]}["{text}"]')
    return "\n".join(lines + [f"  {node[a]} --> {node[b]}" for a, b in _edges(status)])


def _dot(plan: MissionPlan) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    nodes = [f"  {quoted(sub_id)} [label={quoted(label)}];" for sub_id, label in _labels(plan.status).items()]
    edges = [f"  {quoted(a)} -> {quoted(b)};" for a, b in _edges(plan.status)]
    return "\n".join([f"digraph {quoted(plan.status.id)} {{", *nodes, *edges, "}"])


def _missionforge(plan: MissionPlan) -> str:
    import yaml

    shape = {
        "mission_id": plan.status.id,
        "execution_order": plan.order,
        "sub_missions": list(plan.order),
        "dependency_graph": {sub.id: list(sub.depends_on) for sub in plan.status.mission.sub_missions},
        "path_overlaps": [
            {
                "sub_mission_a": found.first,
                "sub_mission_b": found.second,
                "overlapping_patterns": found.patterns or [found.example],
            }
            for found in plan.overlaps
        ],
    }
    return yaml.safe_dump(shape, sort_keys=False, allow_unicode=True).rstrip()


PLAN_EXPORTS: dict[str, Callable[[MissionPlan], str]] = {
    "mermaid": lambda plan: mermaid(plan.status),
    "dot": _dot,
    "missionforge": _missionforge,
}
