"""The result of an evaluation: what the dashboard, the commands and the reports all show."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gatedeck.domain.model.definitions import Gate, Mission, Owner, Problem, SubMission
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import EVIDENCE, REVIEW, RUN, Record
from gatedeck.domain.model.traits import DEFAULT_TRAITS, Traits
from gatedeck.domain.text import join_first

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import RunData

PASSED = "passed"
ACCEPTED_RISK = "accepted-risk"
PENDING = "pending"
STALE = "stale"
FAILED = "failed"
RUNNING = "running"
UNCONFIRMED = "unconfirmed"
SKIPPED = "skipped"
ERROR = "error"

BLOCKED = "blocked"
READY = "ready"
ACTIVE = "active"
DONE = "done"
CLOSED = "closed"
FINISHED = (DONE, ACCEPTED_RISK, CLOSED)

COMMAND = "command"
AGENT = "agent"
HUMAN = "human"

SCHEMA = 1


class GateStatus(NamedTuple):
    """Where a gate stands. `bindings` are digests of the current files, and a new record takes the first."""

    gate: Gate
    state: str
    reason: str
    waiting_on: str | None = None
    step: NextStep | None = None
    changed: Sequence[str] | None = ()
    bindings: Sequence[str] = ()
    record: Record | None = None
    flaky: bool = False
    value: float | None = None
    self_reported: bool = False
    # For a metric: whether it takes a typed value, since nothing measures it.
    reportable: bool = False
    # For a review: whether a finding has failed so often that a human must step in.
    is_escalated: bool = False
    # For the plan gate: the sub-missions that it blocks, or None for all.
    blocked_subs: frozenset[str] | None = None
    # On a board of every worktree: the worktree that this status comes from, if it is not this one.
    worktree: str = ""
    # On the dashboard's board: whether it waits for a human, but the work is not ready for them yet.
    is_early: bool = False
    # For one of the project's checks: whether it failed on the base too, and whether in the same way.
    fails_on_base: bool = False
    is_old_failure: bool = False
    # What a reviewer should see first even if it is met, such as an explanation or a human's approval.
    remarks: Sequence[str] = ()
    # Whether it is met only because a warning sign was explained, and no human has agreed.
    is_explained: bool = False
    traits: Traits = DEFAULT_TRAITS
    # What its kind adds to its JSON.
    extra_json: Mapping[str, object] = {}

    @property
    def id(self) -> str:
        return self.gate.id

    @property
    def next(self) -> str | None:
        """The command that would move it on."""
        return str(self.step) if self.step else None

    def met(self, strict: bool = False) -> bool:
        if strict:
            return self.state in (PASSED, SKIPPED) and not (self.flaky or self.is_explained)
        return self.state in (PASSED, SKIPPED, ACCEPTED_RISK)

    @property
    def gist(self) -> str:
        """The text for a one-line display: the question if nobody has answered it, or else the reason."""
        if self.state == PENDING and "ask" in self.gate.spec:
            return str(self.gate.spec["ask"])
        return self.reason

    @property
    def is_self_reported(self) -> bool:
        """Whether it is passed on a word that nothing checked and that is no human's decision."""
        if self.state != PASSED:
            return False
        if self.record and self.record.kind in (EVIDENCE, REVIEW) and not self.record.data.get("by_human"):
            return True
        return self.self_reported or self.is_explained

    @property
    def has_a_remedy(self) -> bool:
        """Whether its next step does more than explain it."""
        return self.step is not None and self.step.verb != "why"

    @property
    def run(self) -> "RunData":
        """The data of the run that this status rests on; empty if it rests on none."""
        if self.record is None or self.record.kind != RUN:
            return {}
        return self.record.data_of(RUN)

    @property
    def was_redefined(self) -> bool:
        """Whether it failed, and passed only after its definition had changed."""
        return self.state == PASSED and "failed_as" in self.run

    @property
    def takes_evidence(self) -> bool:
        return self.traits.takes_evidence or self.reportable

    @property
    def can_be_risked(self) -> bool:
        return not self.traits.guards_definitions and self.state != PASSED and bool(self.bindings)

    def blocks(self, owner_id: str) -> bool:
        if not self.traits.blocks_work or self.met():
            return False
        return self.blocked_subs is None or owner_id in self.blocked_subs or owner_id == self.gate.owner

    def as_json(self) -> dict[str, Any]:
        shown: dict[str, Any] = {
            "id": self.gate.id,
            "kind": self.gate.kind,
            "title": self.gate.title,
            "state": self.state,
            "waiting_on": self.waiting_on,
            "reason": self.reason,
            "changed": self.changed,
            "next": self.next,
            "flaky": self.flaky,
            "redefined": self.was_redefined,
            "fails_on_base": self.fails_on_base,
            "self_reported": self.self_reported or self.is_self_reported,
            "remarks": self.remarks,
        }
        if self.traits.has_value:
            shown |= {"value": self.value}
        return shown | dict(self.extra_json)


def needs_human(status: GateStatus) -> bool:
    """Tells whether the gate waits for a human.

    One that a human has just failed waits for the agent to change the work.
    """
    return status.waiting_on == HUMAN and (status.state != FAILED or status.is_escalated)


class SubStatus(NamedTuple):
    sub: SubMission
    state: str
    recheck: bool = False
    reason: str = ""
    blocked_by: Sequence[str] = ()
    claim: Record | None = None
    worktree: str = ""

    @property
    def id(self) -> str:
        return self.sub.id

    @property
    def owner(self) -> Owner:
        return self.sub

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.sub.id,
            "title": self.sub.title,
            "state": self.state,
            "recheck": self.recheck,
            "level": self.sub.level,
            "depends_on": self.sub.depends_on,
            "blocked_by": self.blocked_by,
            "reason": self.reason,
            "holder": self.claim and self.claim.holder,
            "held_since": self.claim and self.claim.time,
        }


class MissionStatus(NamedTuple):
    mission: Mission
    state: str
    recheck: bool = False
    sub_missions: Sequence[SubStatus] = ()
    claim: Record | None = None
    reason: str = ""
    worktree: str = ""

    @property
    def id(self) -> str:
        return self.mission.id

    @property
    def owner(self) -> Owner:
        return self.mission

    @property
    def units(self) -> "Sequence[SubStatus | MissionStatus]":
        """The pieces that are claimed and completed: the sub-missions, or the mission if it has none."""
        return [*self.sub_missions] if self.sub_missions else [self]

    @property
    def with_subs(self) -> "list[SubStatus | MissionStatus]":
        return [self, *self.sub_missions]

    @property
    def finished_subs(self) -> int:
        return sum(sub.state in FINISHED for sub in self.sub_missions)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.mission.id,
            "title": self.mission.title,
            "source": self.mission.file,
            "state": self.state,
            "recheck": self.recheck,
            "holder": self.claim and self.claim.holder,
            "reason": self.reason,
            "tasks": [task._asdict() for task in self.mission.tasks],
            "criteria": [criterion._asdict() for criterion in self.mission.criteria],
            "sub_missions": [sub.as_json() for sub in self.sub_missions],
        }


class Conflict(NamedTuple):
    """Two branches that git cannot merge by itself."""

    branch: str
    other: str
    paths: Sequence[str]
    is_with_target: bool = False

    @property
    def warning(self) -> Problem:
        message = f"conflicts between {self.branch} and {self.other}"
        if len(self.paths) > 1:
            message += f", also in {join_first(self.paths[1:])}"
        remedy = f"merge {self.other} into {self.branch}"
        if not self.is_with_target:
            remedy = "the one that lands second must resolve that"
        return Problem("warning", self.paths[0], None, message, remedy)


class Board(NamedTuple):
    missions: Sequence[MissionStatus] = ()
    gates: Sequence[GateStatus] = ()
    problems: Sequence[Problem] = ()
    branch: str = ""
    strict: bool = False
    phase: str = ""
    # Only `status` and the dashboard look for these.
    conflicts: Sequence[Conflict] = ()

    def with_conflicts(self, conflicts: Sequence[Conflict]) -> "Board":
        return self._replace(conflicts=conflicts, problems=[*self.problems, *(one.warning for one in conflicts)])

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def file_errors(self) -> list[Problem]:
        """The errors in particular files. Those of the whole workspace, such as having no definitions, are left out."""
        return [problem for problem in self.errors if problem.file != "."]

    @property
    def unmet(self) -> list[GateStatus]:
        return [status for status in self.gates if not status.met(self.strict)]

    @property
    def done(self) -> bool:
        """Whether every gate is met and there is no error. Having no definitions is an error."""
        return not self.errors and not self.unmet

    def gate(self, gate_id: str) -> GateStatus | None:
        return next((status for status in self.gates if status.id == gate_id), None)

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "done": self.done,
            "phase": self.phase or None,
            "missions": [mission.as_json() for mission in self.missions],
            "gates": [status.as_json() for status in self.gates],
            "problems": [problem._asdict() for problem in self.problems],
            "conflicts": [conflict._asdict() for conflict in self.conflicts],
        }
