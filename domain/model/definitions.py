"""The compiled definitions, which every source format is turned into.

These are named tuples, not dataclasses, because every command imports them and `dataclasses` alone
costs a third of Python's start-up. They survive a trip through JSON, which is how they are cached.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self


class Problem(NamedTuple):
    """Something wrong in a file. An `error` keeps the workspace from being done."""

    severity: str
    file: str
    line: int | None
    message: str
    remedy: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        if self.remedy:
            return f"{self.place}: {self.message}; {self.remedy}"
        return f"{self.place}: {self.message}"


NO_DEFINITIONS = Problem("error", ".", None, "nothing defines what done means here", "run `gatedeck init`")

NO_CHECKS = Problem(
    "error", ".", None, "the project has no checks, so nothing can show work done", "add one under `checks`"
)


class Glob(NamedTuple):
    """One path pattern of any dialect. Every path that it matches starts, in lower case, with `prefix`."""

    text: str
    regex: str
    prefix: str
    negated: bool = False
    # Where it comes from, if not from the definition that it is part of.
    origin: str = ""
    # Whether it takes out a folder that has checks of its own.
    is_carve_out: bool = False


Globs = tuple[Glob, ...]


def _globs(rows: Sequence[Any]) -> Globs:
    return tuple(map(Glob._make, rows)) if rows else ()


class ExternalResult(NamedTuple):
    """What another tool recorded. It is bound to no content, so gatedeck cannot vouch for it."""

    tool: str
    passed: bool
    file: str
    detail: str = ""
    time: str = ""
    value: float | None = None


class CheckedResult(NamedTuple):
    """A result that another tool bound to some content. `changed` lists what differs from that, where it is known."""

    tool: str
    passed: bool
    is_current: bool
    detail: str = ""
    changed: Sequence[str] | None = None


class GateNotes(NamedTuple):
    """What a source knows about a gate that is no part of its meaning, and so is not in its digest."""

    # Whether it belongs to a folder, and not to a mission.
    is_folder_gate: bool = False
    # Whether it is one of the project's checks, whose runs stay out of git.
    is_project_check: bool = False
    # Whether it judges the other gates' commands, so that it is run after them.
    runs_after_checks: bool = False
    # What its `uses:` says, and its other names.
    capability: str = ""
    aliases: Sequence[str] = ()
    # For a criterion in prose: the command that it seems to name, or "". None for any other gate.
    suggested_command: str | None = None
    # For a command that `--verify` added: who chose it, and the commands before it that could not start.
    chosen_by: str = ""
    replaced_commands: Sequence[str] = ()
    # The `module:function` of the plugin that judges it.
    plugin: str = ""
    # The programs of the extension that judges it.
    resolve_command: Sequence[str] = ()
    evidence_command: Sequence[str] = ()
    # Why the file that it judges cannot be read.
    read_error: str = ""
    # The delta specs that it judges, as rows of `DeltaState`.
    deltas: Sequence[Sequence[Any]] = ()
    # From another tool: a metric's value before the work, and how often each finding has failed a review.
    initial_value: float | None = None
    failed_reviews: Mapping[str, int] = {}
    # The format whose tool recorded a result for certain content, and what that format needs to check the result.
    result_format: str = ""
    result_details: Sequence[Any] = ()
    # For a review that no rule asks for: it applies only to a task that a review has sent back.
    is_only_after_failure: bool = False


NO_NOTES = GateNotes()


class Gate(NamedTuple):
    """One condition of being done. `spec` has the settings of its kind, as they are hashed into `digest`."""

    id: str
    owner: str
    kind: str
    title: str
    spec: Mapping[str, Any]
    digest: str
    file: str
    line: int | None
    notes: GateNotes = NO_NOTES
    paths: Globs = ()
    exclude_paths: Globs = ()
    external: ExternalResult | None = None

    @property
    def name(self) -> str:
        return self.id[len(self.owner) + 1 :]

    @property
    def command(self) -> str:
        """The shell command whose run decides it; empty if there is none."""
        return str(self.spec.get("run", ""))

    @property
    def is_runnable(self) -> bool:
        return "run" in self.spec or bool(self.notes.resolve_command) or self.notes.runs_after_checks

    def subjects(self) -> set[str]:
        return {self.id}

    def encode(self) -> Sequence[Any]:
        """Gives the gate as a row for the cache. It leaves out empty notes, which would be most of a large cache."""
        *plain, notes, paths, exclude_paths, external = self
        return [*plain, None if notes == NO_NOTES else notes, paths, exclude_paths, external]

    @classmethod
    def decode(cls, row: Sequence[Any]) -> Self:
        *plain, notes, paths, exclude_paths, external = row
        notes = GateNotes._make(notes) if notes else NO_NOTES
        return cls._make((*plain, notes, _globs(paths), _globs(exclude_paths), external and ExternalResult(*external)))


class SubMission(NamedTuple):
    """A node of the DAG. `fence` is None where no `allowed_paths` are given."""

    id: str
    title: str
    goal: str
    file: str
    line: int | None
    depends_on: Sequence[str]
    level: int = 0
    # Bit n, in hexadecimal, stands for the mission's nth sub-mission: this one and all that it depends on.
    upstream: str = "0"
    fence: Globs | None = None
    forbidden_paths: Globs = ()
    gates: tuple[Gate, ...] = ()
    external: ExternalResult | None = None

    def subjects(self) -> set[str]:
        return {self.id, *(gate.id for gate in self.gates)}

    def encode(self) -> Sequence[Any]:
        return [*self[:-2], [gate.encode() for gate in self.gates], self.external]

    @classmethod
    def decode(cls, row: Sequence[Any]) -> Self:
        *plain, fence, forbidden, gates, external = row
        return cls._make(
            (
                *plain,
                None if fence is None else _globs(fence),
                _globs(forbidden),
                tuple(map(Gate.decode, gates)),
                external and ExternalResult(*external),
            )
        )


class Criterion(NamedTuple):
    """A line of `done_when`, and the gate that decides it."""

    text: str
    gate: str


class Task(NamedTuple):
    """A checkbox of the mission's task list. `id` is the number that it starts with, if any."""

    id: str
    text: str
    done: bool
    line: int
    depth: int


# The meaning of a plan: the terms of the mission and of each sub-mission, by name. See `gates/plan.py`.
Terms = Mapping[str, Mapping[str, str]]


class MissionNotes(NamedTuple):
    """What a source knows about a mission that is no part of its plan."""

    # The name of its format; empty if the ledger defines it.
    format: str = ""
    # The folder of its own documents, and the document that states its purpose.
    folder: str = ""
    overview_file: str = ""
    tasks_file: str = ""
    # A direct change has no plan, and is completed with a command that its author chooses.
    is_direct: bool = False
    # The documents that it needs before it can be approved.
    missing_documents: Sequence[str] = ()
    # The subject under which the timeline has its revisions and decision records.
    history_subject: str = ""
    # From another tool: how the mission was closed, and its checkpoints as rows of `Checkpoint`.
    external_outcome: str = ""
    external_checkpoints: Sequence[Sequence[Any]] = ()
    # Whether it stands for rules that never close, the project's or the folder gates', and not for a piece of work.
    is_permanent: bool = False
    # For the project: how `finish` merges, and the agent that `launch` starts.
    merge_method: str = "merge"
    default_agent: str = ""
    design_refs: Mapping[str, str] = {}
    design_refs_line: int | None = None
    lineage: Mapping[str, str] = {}


class Mission(NamedTuple):
    """A goal with gates and sub-missions, the latter in an order in which they can be worked."""

    id: str
    title: str
    goal: str
    file: str
    line: int | None = None
    version: str = ""
    constraints: Sequence[str] = ()
    needs_approval: bool = False
    relay_decisions: bool = False
    # A definition with an error is still shown, and nothing can be recorded for it.
    broken: bool = False
    terms: Terms = {}
    digest: str = ""
    notes: MissionNotes = MissionNotes()
    fence: Globs | None = None
    forbidden_paths: Globs = ()
    protected_paths: Globs = ()
    shared_paths: Globs = ()
    criteria: tuple[Criterion, ...] = ()
    tasks: tuple[Task, ...] = ()
    gates: tuple[Gate, ...] = ()
    sub_missions: tuple[SubMission, ...] = ()
    external: ExternalResult | None = None

    @property
    def plan_gate(self) -> Gate | None:
        return gate_named(self, "plan")

    def subjects(self) -> set[str]:
        """Gives the ids under which the ledger has records of the mission and its parts."""
        parts = {self.id, *(sub.id for sub in self.sub_missions), *(gate.id for gate in self.all_gates())}
        if self.notes.history_subject:
            parts.add(self.notes.history_subject)
        return parts

    @property
    def owners(self) -> "list[Owner]":
        return [self, *self.sub_missions]

    def all_gates(self) -> Iterator[Gate]:
        yield from self.gates
        for sub in self.sub_missions:
            yield from sub.gates

    def encode(self) -> Sequence[Any]:
        gates = [gate.encode() for gate in self.gates]
        subs = [sub.encode() for sub in self.sub_missions]
        return [*self[:-3], gates, subs, self.external]

    @classmethod
    def decode(cls, row: Sequence[Any]) -> Self:
        *plain, notes, fence, forbidden, protected, shared, criteria, tasks, gates, subs, external = row
        return cls._make(
            (
                *plain,
                MissionNotes._make(notes),
                None if fence is None else _globs(fence),
                _globs(forbidden),
                _globs(protected),
                _globs(shared),
                tuple(map(Criterion._make, criteria)),
                tuple(map(Task._make, tasks)),
                tuple(map(Gate.decode, gates)),
                tuple(map(SubMission.decode, subs)),
                external and ExternalResult(*external),
            )
        )


# The id of the mission that carries the project's own checks and rules.
PROJECT = "project"
# The project has a term that begins with this for each program under `agents:`.
AGENT_TERM = "agent "
Owner = Mission | SubMission
Target = Mission | SubMission | Gate


def gate_named(owner: Owner, name: str) -> Gate | None:
    return next((gate for gate in owner.gates if gate.id == f"{owner.id}/{name}"), None)


class Definitions(NamedTuple):
    """What one source, or the whole workspace, defines."""

    missions: tuple[Mission, ...] = ()
    folder_gates: tuple[Gate, ...] = ()
    problems: tuple[Problem, ...] = ()
    # What `mission-history.yaml` says of itself and of its newest entry.
    history: Mapping[str, Any] = {}

    @property
    def project(self) -> Mission:
        """The project's checks and rules. The loader puts them first, as an empty mission if nothing defines any."""
        return self.missions[0]

    @property
    def setup(self) -> str:
        """The command that prepares a new checkout; empty if there is none."""
        return self.project.terms.get(self.project.id, {}).get("setup", "")

    @property
    def agent_commands(self) -> dict[str, str]:
        """The shell command of each program under `agents:`, by its name."""
        terms = self.project.terms.get(self.project.id, {})
        return {name.removeprefix(AGENT_TERM): text for name, text in terms.items() if name.startswith(AGENT_TERM)}

    @property
    def work(self) -> tuple[Mission, ...]:
        """The missions that are pieces of work."""
        return self.missions[1:]

    def encode(self) -> Sequence[Any]:
        missions = [mission.encode() for mission in self.missions]
        gates = [gate.encode() for gate in self.folder_gates]
        return [missions, gates, self.problems, self.history]

    @classmethod
    def decode(cls, row: Sequence[Any]) -> Self:
        missions, gates, problems, history = row
        return cls(
            tuple(map(Mission.decode, missions)),
            tuple(map(Gate.decode, gates)),
            tuple(map(Problem._make, problems)),
            history,
        )


def canonical_text(gate: Gate) -> str:
    """Words a gate's definition for its reviewer."""
    fields = dict(gate.spec)
    for key, globs in (("paths", gate.paths), ("exclude_paths", gate.exclude_paths)):
        if globs:
            fields[key] = [glob.text for glob in globs]
    lines = []
    for key, value in fields.items():
        if isinstance(value, list | tuple):
            lines.append(f"{key}: {', '.join(map(str, value))}")
        else:
            lines.append(f"{key}: {value}")
    return "\n".join(lines)


class NewSubMission(NamedTuple):
    """A sub-mission to add. A MissionForge mission gives it the next free letter, unless `name` is a letter."""

    name: str
    title: str = ""
    goal: str = ""
    depends_on: Sequence[str] = ()
    allowed_paths: Sequence[str] = ()
    test: str = ""
