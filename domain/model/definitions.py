"""Definitions, compiled: what every source format is turned into.

These are named tuples, not dataclasses, because every command imports them and `dataclasses` alone
costs a third of Python's start-up. They survive a trip through JSON, which is how they are cached.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

# The file that Mission Spec's history and decision records are about, and so their subject in the timeline.
CONTRACT = "mission.yaml"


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
        return f"{self.place}: {self.message}" + (f"; {self.remedy}" if self.remedy else "")


NO_DEFINITIONS = Problem("error", ".", None, "nothing defines what done means here", "run `gatedeck init`")


class Glob(NamedTuple):
    """One path pattern of any dialect. Every path that it matches starts, in lower case, with `prefix`."""

    text: str
    regex: str
    prefix: str
    negated: bool = False
    # Where it comes from, if not from the definition that it is part of.
    origin: str = ""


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


class Gate(NamedTuple):
    """One condition of being done. `spec` holds what is particular to its kind."""

    id: str
    owner: str
    kind: str
    title: str
    spec: Mapping[str, Any]
    digest: str
    file: str
    line: int | None
    # What its source knows of it that is no part of its meaning, such as its other names.
    notes: Mapping[str, Any] = {}
    paths: Globs = ()
    exclude_paths: Globs = ()
    external: ExternalResult | None = None

    @property
    def name(self) -> str:
        return self.id[len(self.owner) + 1 :]

    @property
    def is_runnable(self) -> bool:
        return "run" in self.spec or self.kind == "extension"

    def subjects(self) -> set[str]:
        return {self.id}

    @classmethod
    def decode(cls, row: Sequence[Any]) -> Self:
        return cls._make((*row[:-3], _globs(row[-3]), _globs(row[-2]), row[-1] and ExternalResult(*row[-1])))


class SubMission(NamedTuple):
    """A node of the DAG. `fence` is None where no `allowed_paths` are given."""

    id: str
    title: str
    goal: str
    file: str
    line: int | None
    depends_on: Sequence[str]
    level: int = 0
    # Bit n, in hexadecimal, stands for the mission's nth sub-mission: this one and all that it rests on.
    upstream: str = "0"
    fence: Globs | None = None
    forbidden_paths: Globs = ()
    gates: tuple[Gate, ...] = ()
    external: ExternalResult | None = None

    def subjects(self) -> set[str]:
        return {self.id, *(gate.id for gate in self.gates)}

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


# What a plan means: for the mission and each sub-mission, its terms by name. See `gates/plan.py`.
Terms = Mapping[str, Mapping[str, str]]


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
    # A definition with an error stays on show, and nothing can be recorded for it.
    broken: bool = False
    terms: Terms = {}
    digest: str = ""
    # What its source knows of it that is no part of its plan, such as how another tool closed it.
    notes: Mapping[str, Any] = {}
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
        return next((gate for gate in self.gates if gate.kind == "plan"), None)

    def subjects(self) -> set[str]:
        """The ids under which the ledger has records of the mission and its parts."""
        parts = {self.id, *(sub.id for sub in self.sub_missions), *(gate.id for gate in self.all_gates())}
        return parts | {CONTRACT} if self.file == CONTRACT else parts

    @property
    def owners(self) -> "list[Owner]":
        return [self, *self.sub_missions]

    def all_gates(self) -> Iterator[Gate]:
        yield from self.gates
        for sub in self.sub_missions:
            yield from sub.gates

    @classmethod
    def decode(cls, row: Sequence[Any]) -> Self:
        *plain, fence, forbidden, protected, shared, criteria, tasks, gates, subs, external = row
        return cls._make(
            (
                *plain,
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


Owner = Mission | SubMission
Target = Mission | SubMission | Gate


class Definitions(NamedTuple):
    """What one source, or the whole workspace, defines."""

    missions: tuple[Mission, ...] = ()
    folder_gates: tuple[Gate, ...] = ()
    problems: tuple[Problem, ...] = ()
    # What `mission-history.yaml` says of itself and of its newest entry.
    history: Mapping[str, Any] = {}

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
    """A gate's definition as its reviewer reads it."""
    patterns = {"paths": gate.paths, "exclude_paths": gate.exclude_paths}
    fields = {**gate.spec, **{key: [glob.text for glob in globs] for key, globs in patterns.items() if globs}}
    return "\n".join(
        f"{key}: {', '.join(map(str, value)) if isinstance(value, list | tuple) else value}"
        for key, value in fields.items()
    )
