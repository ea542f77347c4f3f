"""The base of every kind of gate. A kind overrides `judge`, and whatever else is particular to it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from threading import Event
from typing import TYPE_CHECKING

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.board import ERROR, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate, Glob, Owner, Problem
from gatedeck.domain.model.traits import DEFAULT_TRAITS
from gatedeck.domain.text import join_first
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.ignored_files import ignored_matching

if TYPE_CHECKING:
    from gatedeck.domain.model.outcome import Outcome
    from gatedeck.domain.model.record_data import DecisionData, EvidenceData, RunData
    from gatedeck.domain.model.views import Section


class BrokenRunError(RefusedError):
    """A program that judges a gate could not do so. `reading` goes on the record as a failed run."""

    def __init__(self, message: str, reading: str) -> None:
        super().__init__(message)
        self.reading = reading


def _pattern_problems(gate: Gate, glob: Glob, context: MissionContext) -> Iterator[Problem]:
    checkout = context.checkout
    has_files = context.tree.fingerprint(checkout.gate_scope((glob,), ())).files
    ignored = ignored_matching(checkout, (glob,))
    if has_files:
        # A pattern that finds tracked files is not meant for the build output among them, unless it spells its name.
        ignored = [path for path in ignored if posixpath.basename(path) == posixpath.basename(glob.text)]
    if ignored:
        message = f"'{glob.text}' of {gate.id} names {join_first(ignored)}, which git ignores"
        yield Problem("warning", gate.file, gate.line, message, "no edit to that makes a result stale; track it in git")
    elif not has_files:
        yield Problem(
            "warning", gate.file, gate.line, f"'{glob.text}' of {gate.id} matches no file", "check its spelling"
        )


class GateKind:
    """A kind judges, explains and checks its gates. It records nothing: the runner and the actions do that."""

    name = ""
    traits = DEFAULT_TRAITS
    # What a human agrees to by approving the gate, if that approval is a plain yes.
    consent_is_for = ""

    def gate_of(self, owner: Owner) -> Gate | None:
        """Finds the owner's gate of this kind."""
        return next((gate for gate in owner.gates if gate.kind == self.name), None)

    # Judging

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus | None:
        """Says where the gate stands. None means that it does not apply now, like a plan that needs no approval."""
        raise NotImplementedError

    def extra_json(self, gate: Gate) -> Mapping[str, object]:
        return {}

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        """Gives the sections that `why`, the prompts and the detail pane show."""
        from gatedeck.domain.gates import sections

        yield from sections.result(context.statuses[gate.id], context, log_lines)
        yield from sections.definition(gate)
        yield from sections.scope(gate, context)

    def problems(self, status: GateStatus, context: MissionContext) -> Iterator[Problem]:
        """Finds what `validate` should say about the gate."""
        gate = status.gate
        if status.state == ERROR:
            yield Problem("warning", gate.file, gate.line, f"{gate.id} cannot be judged: {status.reason}")
            return
        for glob in gate.paths:
            if not glob.negated:
                yield from _pattern_problems(gate, glob, context)

    def open_items(self, status: GateStatus, context: MissionContext) -> int:
        """Counts the things that an agent can finish one by one before the gate is met."""
        return 0

    def needs_someone_else(self, status: GateStatus) -> bool:
        """Tells whether the agent that did the work may not meet the gate, though another agent may."""
        return False

    def is_counted(self, gate: Gate) -> bool:
        """Tells whether its value is counted from the work's changes, and so is fixed when the work is completed."""
        return False

    # Running

    def read_run(self, gate: Gate, context: MissionContext, value: float | None) -> RunData:
        """Gives the keys to add to a run whose command succeeded. `value` is the last number that it printed."""
        return {}

    def run(self, status: GateStatus, context: MissionContext, cancel: Event) -> tuple[Outcome, RunData | None]:
        """Runs a gate that is runnable without a shell command. Also gives the run to record, if there is one."""
        raise NotImplementedError

    # Deciding

    def decision_binding(self, gate: Gate, context: MissionContext) -> str:
        """Digests what a human who decides on the gate now would have seen."""
        bindings = context.statuses[gate.id].bindings
        return bindings[0] if bindings else ""

    def judged_changes(self, gate: Gate, context: MissionContext) -> Changes:
        """Gives the edits that a verdict on the gate is about. There are none if it is about the files as they are."""
        return {}

    def request(self, status: GateStatus, context: MissionContext) -> str:
        """Says what a human is asked to do about the gate, and why."""
        return f"Decide on {status.id}: {status.gist}"

    def decision_data(self, status: GateStatus, context: MissionContext, reason: str) -> DecisionData:
        """Gives the record of a human's decision, where that is no decision on a plan and no evidence."""
        return {"reason": reason, "amended": [self.consent_is_for]}

    def check_evidence(
        self, status: GateStatus, context: MissionContext, data: EvidenceData, assets: Sequence[str]
    ) -> EvidenceData:
        """Gives the evidence as it is to be recorded, or raises an error that says what it lacks."""
        if "value" in data:
            raise GatedeckError(f"{status.id} is a judgment, which takes --text and no --value")
        if not data["text"]:
            raise GatedeckError("the evidence's text must not be empty")
        return data
