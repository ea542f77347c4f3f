"""Compiles the project file into a mission that never closes."""

from typing import Annotated, Literal

from gatedeck.domain.model.definitions import AGENT_TERM, PROJECT, Definitions, Problem
from gatedeck.domain.sources.common.build import assemble
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.common.schema import AnyCase, Document, FormatVersion, Schema, Text, Texts
from gatedeck.domain.sources.mission_spec.compile import draft_mission
from gatedeck.domain.sources.mission_spec.schema import Gates, MissionEntry, ReviewerKeys, ReviewSetting
from pydantic import Field


class AgentEntry(Schema):
    run: Text


class ProjectEntry(Schema):
    other_words = {"gates": "checks", "check": "checks", "tests": "checks", "install": "setup"}
    misplaced = ("run", "allowed_paths", "sub_missions", "done_when", "approvals", "paths", "dir")

    checks: Gates = {}
    setup: str = ""
    forbidden_paths: Texts = []
    protected_paths: Texts = []
    shared_paths: Texts = []
    review: ReviewSetting = None
    reviewers: ReviewerKeys = []
    quorum: int = Field(default=1, ge=1)
    merge: Annotated[Literal["merge", "squash", "rebase", "pull-request"], AnyCase] = "merge"
    agent: str = ""
    agents: dict[str, AgentEntry] = {}


class ProjectFile(Schema):
    misplaced = ("mission", *ProjectEntry.model_fields)

    schema_version: FormatVersion = "1"
    project: ProjectEntry = ProjectEntry()


def _as_mission_entry(entry: ProjectEntry) -> MissionEntry:
    """The keys that a mission has too are compiled as a mission's, at their lines in this file."""
    shared = ("forbidden_paths", "protected_paths", "shared_paths", "review", "reviewers", "quorum", "source")
    if entry.source is not None and "checks" in entry.source:
        entry.source["gates"], entry.source.lines["gates"] = entry.source["checks"], entry.source.lines["checks"]
    fields = {key: getattr(entry, key) for key in shared}
    return MissionEntry.model_construct(
        id=PROJECT, title="The project", goal="Its checks pass.", gates=entry.checks, **fields
    )


def compile_source(reader: Reader, path: str) -> Definitions:
    problems: list[Problem] = []
    document = Document(path, problems)
    loaded = document.load(reader, ProjectFile)
    if loaded is None:
        return Definitions(problems=tuple(problems))
    if "integrity" in loaded.project.checks:
        document.error(
            loaded.project.line("checks"), "gatedeck has a gate called 'integrity'", "give yours another name"
        )
    draft, extras = draft_mission(document, _as_mission_entry(loaded.project), reader)
    checks = tuple(gate._replace(notes=gate.notes._replace(is_project_check=True)) for gate in draft.gates)
    entry = loaded.project
    notes = draft.notes._replace(is_permanent=True, merge_method=entry.merge, default_agent=entry.agent.strip())
    # These are run with the user's rights, so a change to one is a change to the plan.
    commands = {f"{AGENT_TERM}{name}": agent.run.strip() for name, agent in entry.agents.items()}
    commands["setup"] = entry.setup.strip()
    project = assemble(
        draft._replace(gates=checks, notes=notes), problems, extras._replace(terms=extras.terms | commands)
    )
    return Definitions((project,), (), tuple(problems))
