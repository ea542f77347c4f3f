"""Drafts a first `mission.yaml` that works as it is."""

import os
import re
from collections import Counter
from itertools import count
from typing import Any, NamedTuple

from gatedeck.domain.actions.setup.toolchains import detect
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.sources.common.yaml_edit import block
from gatedeck.domain.sources.mission_spec.format import MISSION_FILE
from gatedeck.domain.text import one_line
from gatedeck.domain.workspace import Workspace

_CRITERIA = {"tests": "Every test passes", "lint": "The linter finds nothing", "types": "The types check"}
_HINTS = """\
  # More that you can add; docs/formats.md of gatedeck has every key.
  # A line of prose under done_when is judged by a human.
  # approvals: [{gate: plan, approver: human}]
  # forbidden_paths: [".env"]
  # `gatedeck add` splits the work into sub-missions.
"""


class Draft(NamedTuple):
    file: str
    id: str
    commands: dict[str, str]
    protected_paths: list[str]


def _unused_id(workspace: Workspace, folder: str) -> str:
    """An id with records would hand the new mission the old one's verdicts."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-").upper()[:24].rstrip("-") or "MISSION"
    ledger = workspace.ledger()
    used = {record.subject.partition("/")[0] for record in ledger.readable(ledger.everything())}
    return next(choice for n in count(1) if (choice := name if n == 1 else f"{name}-{n}") not in used)


def init(workspace: Workspace, goal: str = "") -> Draft:
    checkout = workspace.checkout()
    files = {path for path, entry in checkout.tree.files(checkout.scope()).items() if entry.startswith("100")}
    chains = detect(
        workspace.storage, {path: None for path in sorted(files) if os.path.exists(workspace.storage.path(path))}
    )
    litter = [
        pattern for chain in chains for pattern in chain.litter if not checkout.git.is_ignored(pattern.strip("/"))
    ]
    uses = Counter(role for chain in chains for role in chain.commands)
    gates: dict[str, dict[str, Any]] = {}
    criteria: list[Any] = []
    for chain in chains:
        for role, command in chain.commands.items():
            name, which = (role, "") if uses[role] == 1 else (f"{chain.name}-{role}", f" ({chain.name})")
            gates[name] = {"run": command} | ({"exclude_paths": list(litter)} if litter else {})
            criteria.append({"text": _CRITERIA[role] + which, "gate": name})

    folder = os.path.basename(workspace.root)
    goal = goal.strip() or f"Keep {folder} working."
    protected = [path for chain in chains for path in chain.configuration] if gates else []
    mission = {
        "id": _unused_id(workspace, folder),
        "title": one_line(goal.split("\n")[0], 60),
        "goal": goal,
        "done_when": criteria or ["The goal is met"],
        "protected_paths": protected,
        "gates": gates,
    }
    text = block({"mission": {key: value for key, value in mission.items() if value}}) + _HINTS
    try:
        workspace.storage.write(MISSION_FILE, text.encode(errors="replace"), replace=False)
    except FileExistsError:
        raise RefusedError(f"{MISSION_FILE} exists and is left alone; more missions go in .mission/missions/") from None
    return Draft(MISSION_FILE, str(mission["id"]), {name: gate["run"] for name, gate in gates.items()}, protected)
