"""What the detail pane says of each kind of selection, and where its editor opens."""

from typing import NamedTuple

from ..domain.board import RUNNING, GateStatus, MissionStatus, SubStatus
from ..domain.decisions import Decision
from ..domain.evaluation import Evaluation, Target
from ..domain.explanation import LOG, Section, explain_gate, explain_owner
from ..domain.model import Problem
from ..domain.timeline import Event
from ..widgets.view import Item, MissionTask
from .marks import mark_of, work_mark, work_note


class Detail(NamedTuple):
    title: str
    sections: list[Section]
    follow: bool = False


def target_of(item: Item | None) -> Target | None:
    if isinstance(item, GateStatus):
        return item.gate
    if isinstance(item, MissionTask):
        return item.mission.mission
    return item.owner if isinstance(item, SubStatus | MissionStatus) else None


def place_of(item: Item | None) -> tuple[str, int | None] | None:
    if isinstance(item, Event):
        return (item.details["file"], item.details.get("line")) if "file" in item.details else None
    if isinstance(item, Decision):
        return item.file, None
    if isinstance(item, MissionTask):
        return next((gate.file, item.task.line) for gate in item.mission.mission.gates if gate.kind == "tasks")
    found = item if isinstance(item, Problem) else target_of(item)
    return (found.file, found.line) if found and found.file != "." else None


def gate_headline(status: GateStatus) -> Section:
    remedy = f"\nnext: {status.next}" if status.next and not status.next.startswith("gatedeck why") else ""
    return Section("", f"{mark_of(status.state).shape} {status.state}: {status.reason}{remedy}")


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_worded(inner)}" for key, inner in value.items() if inner not in (None, "", [], {}))
    if isinstance(value, list):
        return "".join("\n- " + _worded(item).replace("\n", ", ") for item in value)
    return str(value)


def detail_of(item: Item | None, evaluation: Evaluation | None) -> Detail:
    if isinstance(item, Problem):
        return Detail(
            item.place,
            [Section("", f"{item.severity}: {item.message}"), Section("Remedy", item.remedy)][: 1 + bool(item.remedy)],
        )
    if isinstance(item, Decision):
        return Detail(item.file, [Section("", item.text)])
    if isinstance(item, Event):
        facts = _worded({"by": item.actor, **item.details})
        return Detail(
            f"{item.kind}, {item.local_time} ({item.id[-8:]})", [Section("", item.summary), Section("Record", facts)]
        )
    if isinstance(item, MissionTask):
        return Detail(
            f"{item.mission.id}, line {item.task.line}", [Section("Done" if item.task.done else "Open", item.task.text)]
        )
    if item is None or evaluation is None:
        return Detail("Details", [])
    if isinstance(item, GateStatus):
        sections = explain_gate(evaluation, item.gate)
        if item.state == RUNNING:
            return Detail(
                f"{item.id}, running", [section._replace(title="") for section in sections if section.form == LOG], True
            )
        return Detail(item.id, [gate_headline(item), *sections])
    owner = item.owner
    shape, word, _ = work_mark(item)
    return Detail(
        item.id, [Section("", f"{owner.title}\n{shape} {word} {work_note(item)}"), *explain_owner(evaluation, owner)]
    )
