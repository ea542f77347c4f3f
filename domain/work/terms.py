"""A plan's terms, now and at the base.

For the mission and each sub-mission, the terms are texts by name: `gate tests`, `allowed_paths`, or `file Makefile` for
the content of a protected file.
"""

from gatedeck.domain.model.amendments import PROTECTED
from gatedeck.domain.model.definitions import Definitions, Mission, Terms, canonical_text
from gatedeck.domain.sources.mission_spec.format import MISSION_FILE
from gatedeck.domain.sources.project.format import PROJECT_FILE
from gatedeck.domain.work.mission_state import MissionState, binding

# The plan of a workspace's folder gates goes by this id, so that a change to them can be approved.
FOLDER_PLAN = "MUSTS"


def _folder_terms(definitions: Definitions) -> dict[str, str]:
    return {f"gate {gate.id}": canonical_text(gate) for gate in definitions.folder_gates}


def is_folder_term(name: str) -> bool:
    """A mission's own gates go by their names, which have no slash."""
    return name.startswith("gate ") and "/" in name


def _live_terms(context: MissionState) -> dict[str, str]:
    """Gives the terms that come from outside the mission's own definition."""
    protected = context.mission.protected_paths
    files = context.tree.files(context.checkout.scope(protected)) if protected else {}
    terms = {f"{PROTECTED}{path}": entry for path, entry in files.items()}
    if context.mission.id == context.inputs.definitions.project.id:
        return terms
    return terms | _folder_terms(context.inputs.definitions)


def current_terms(context: MissionState) -> Terms:
    mission = context.mission
    return {**mission.terms, mission.id: {**mission.terms.get(mission.id, {}), **_live_terms(context)}}


def plan_binding(context: MissionState) -> str:
    return binding(context.mission.digest, _live_terms(context))


def stands_for_project(mission: Mission, definitions: Definitions) -> bool:
    """Whether this mission's commands are the project's checks once it has closed, as there is no project file."""
    return mission.file == MISSION_FILE and not definitions.project.notes.format


def replaced_missions(context: MissionState) -> list[Mission]:
    """Gives the base's closed `mission.yaml`, if this is the project and the change adds the file that replaces it."""
    inputs = context.inputs
    is_new = PROJECT_FILE in inputs.known_changes and not inputs.known_changes[PROJECT_FILE][0]
    if not is_new or context.mission.id != inputs.definitions.project.id:
        return []
    return [one for one in inputs.base_missions.values() if one.file == MISSION_FILE and inputs.was_closed_at_base(one)]


def base_terms(context: MissionState) -> Terms | None:
    """Gives the terms that the base has for this plan; None if it has none, or if they are the current ones."""
    inputs, mission = context.inputs, context.mission
    at_base = inputs.base_definitions
    if at_base is inputs.definitions and not mission.protected_paths:
        return None
    if mission.id == FOLDER_PLAN and mission.notes.is_permanent:
        return {FOLDER_PLAN: _folder_terms(at_base)}
    then = at_base.project if mission.notes.is_permanent else inputs.base_missions.get(mission.id)
    if then is None or then.broken:
        return None
    if not then.notes.is_permanent and then.digest != mission.digest and inputs.was_closed_at_base(then):
        # A closed mission may be rewritten for new work, but not so that the project loses its checks.
        checks = [gate for gate in then.gates if gate.command] if stands_for_project(then, at_base) else []
        if inputs.definitions.project.notes.format or not checks:
            return None
        return {then.id: {f"gate {gate.name}": canonical_text(gate) for gate in checks}}
    live = _live_terms(context)
    protected = context.checkout.scope(then.protected_paths)
    for path, (before, _) in inputs.known_changes.items():
        if then.protected_paths and path in protected:
            live[f"{PROTECTED}{path}"] = before
    return {**then.terms, then.id: {**then.terms[then.id], **live}}
