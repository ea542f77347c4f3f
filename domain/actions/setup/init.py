"""Drafts the project file, and a mission for each goal that it is given."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from gatedeck.domain.activity import set_up
from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.missions import lasting_checks
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates import change
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.model.definitions import PROJECT
from gatedeck.domain.sources.common.yaml_edit import block
from gatedeck.domain.sources.mission_spec.format import MISSION_FILE, MORE_MISSIONS
from gatedeck.domain.sources.project.format import PROJECT_FILE
from gatedeck.domain.text import one_line, slug
from gatedeck.domain.toolchains.detect import Detected, detect
from gatedeck.domain.workspace import Workspace

_PROJECT_HINTS = """\
  # More that you can add; docs/formats.md of gatedeck has every key.
  # An edit to a forbidden path is refused.
  # forbidden_paths: [".env"]
"""
_NO_CHECKS_HINT = """\
project:
  checks:
    # tests: make test
"""
_MISSION_HINTS = """\
  # More that you can add; docs/formats.md of gatedeck has every key.
  # A line of prose under done_when is judged by a human.
  # approvals: [{gate: plan, approver: human}]
  # allowed_paths: ["src/**", "tests/**"]
  # `gatedeck add` splits the work into sub-missions.
"""


class Draft(NamedTuple):
    """`file` and `id` are the mission's, or the project's if there was no goal. `files` has all that were written."""

    file: str
    id: str
    # The project's checks, by name.
    commands: dict[str, str]
    protected_paths: list[str]
    files: list[str]
    setup: str = ""


def _checks_of_closed_mission(evaluation: Evaluation) -> dict[str, dict[str, Any]]:
    """Gives the commands that have stood for the project's checks so far, so that the project file loses none."""
    checks: dict[str, dict[str, Any]] = {}
    for status in evaluation.board.missions:
        if status.state != CLOSED or status.mission.file != MISSION_FILE:
            continue
        for gate in lasting_checks(status.mission):
            check = {key: gate.spec[key] for key in ("run", "dir", "timeout", "alone") if key in gate.spec}
            if gate.exclude_paths:
                check["exclude_paths"] = [glob.text for glob in gate.exclude_paths]
            checks[gate.id.partition("/")[2].replace("/", "-")] = check
    return checks


def _detect(checkout: Checkout) -> Detected:
    listed = checkout.tree.files(checkout.scope())
    regular = (path for path, entry in listed.items() if entry.startswith("100"))
    return detect(checkout.storage.root, [path for path in regular if os.path.exists(checkout.storage.path(path))])


def _as_entries(detected: Detected, git: Git) -> dict[str, dict[str, Any]]:
    # A file that a check leaves behind would make its own pass stale.
    outputs = [pattern for pattern in detected.output_patterns if not git.is_ignored(pattern.strip("/"))]
    checks = {}
    for check in detected.checks:
        keys = {"run": check.run, "dir": check.dir, "exclude_paths": list(outputs)}
        checks[check.name] = {key: value for key, value in keys.items() if value}
    return checks


def _project_text(evaluation: Evaluation) -> str:
    detected, checks = _detect(evaluation.checkout), _checks_of_closed_mission(evaluation)
    commands = [check["run"] for check in checks.values()]
    for name, check in _as_entries(detected, evaluation.checkout.git).items():
        if check["run"] not in commands:
            checks.setdefault(name, check)
    if not checks:
        return _NO_CHECKS_HINT + _PROJECT_HINTS
    keys = {"checks": checks, "setup": detected.setup}
    return block({PROJECT: {key: value for key, value in keys.items() if value}}) + _PROJECT_HINTS


def _unused_id(evaluation: Evaluation, name: str) -> str:
    """An id with records would hand the new mission the old one's verdicts."""
    ledger = evaluation.ledger
    used = {record.subject.partition("/")[0].lower() for record in ledger.readable(ledger.everything())}
    used |= {mission.id.lower() for mission in evaluation.definitions.missions}
    used |= {file.rpartition(".")[0].lower() for file in evaluation.checkout.storage.names(MORE_MISSIONS)}
    choices = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(choice for choice in choices if choice.lower() not in used)


def _id_and_file(evaluation: Evaluation, goal: str) -> tuple[str, str]:
    storage = evaluation.checkout.storage
    if not os.path.lexists(storage.path(MISSION_FILE)):
        folder = re.sub(r"[^A-Za-z0-9]+", "-", os.path.basename(storage.root))
        return _unused_id(evaluation, folder.strip("-").upper()[:24].rstrip("-") or "MISSION"), MISSION_FILE
    first_words = "-".join(re.findall(r"[a-z0-9]+", slug(goal))[:4])[:32].rstrip("-")
    mission_id = _unused_id(evaluation, first_words or "mission")
    return mission_id, f"{MORE_MISSIONS}/{mission_id}.yaml"


def _mission_text(mission_id: str, goal: str, checks: Sequence[str]) -> str:
    criteria: list[str | Mapping[str, str]] = [{"text": "The work has changed something", "gate": "changed"}]
    criteria += [{"text": f"The check `{name}` passes", "gate": f"{PROJECT}/{name}"} for name in checks]
    if not checks:
        criteria.append("The goal is met")
    mission = {
        "id": mission_id,
        "title": one_line(goal.split("\n")[0], 60),
        "goal": goal,
        "done_when": criteria,
        "gates": {"changed": {"uses": change.KIND.name}},
    }
    return block({"mission": mission}) + _MISSION_HINTS


def _note_earlier_changes(evaluation: Evaluation, mission_id: str) -> None:
    """What a branch had changed before the mission was drafted is not that mission's work."""
    mission = evaluation.owner(mission_id)
    gate = change.KIND.gate_of(mission)
    if gate and (files := change.changed_by_work(gate, evaluation.context(mission))):
        change.DRAFT_NOTES.put(evaluation.checkout.storage, gate.id, change.DraftNote(digest(files)))


def _commands(evaluation: Evaluation) -> dict[str, str]:
    return {gate.name: gate.command for gate in evaluation.project.gates if gate.command}


def init(workspace: Workspace, goal: str = "", *, actor: Actor | None = None) -> Draft:
    """Writes the project file if there is none. With a goal, it also drafts a mission."""
    storage, goal, written = workspace.storage, goal.strip(), []
    has_project_file = os.path.lexists(storage.path(PROJECT_FILE))
    if has_project_file and not goal:
        raise RefusedError(f"{PROJECT_FILE} exists and is left alone; `gatedeck init GOAL` drafts a mission")
    evaluation = workspace.evaluate()
    if errors := evaluation.board.file_errors:
        raise GatedeckError(str(errors[0]))
    if not has_project_file:
        storage.write(PROJECT_FILE, _project_text(evaluation).encode(), replace=False)
        written.append(PROJECT_FILE)
        evaluation = workspace.evaluate()
    commands, drafted_id = _commands(evaluation), PROJECT
    if goal:
        drafted_id, file = _id_and_file(evaluation, goal)
        storage.write(file, _mission_text(drafted_id, goal, list(commands)).encode(errors="replace"), replace=False)
        written.append(file)
    inputs = workspace.inputs()
    set_up(inputs, actor)
    if goal:
        _note_earlier_changes(workspace.evaluate(inputs), drafted_id)
    protected = [glob.text for glob in evaluation.project.protected_paths]
    return Draft(written[-1], drafted_id, commands, protected, written, evaluation.definitions.setup)
