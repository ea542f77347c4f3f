"""The gate that asks whether a change passed the checks or bent them. `integrity/` does its runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gatedeck.domain.code.roles import is_code, is_settings_file, is_test_file, is_workflow
from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import lacking_signatures
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.board import AGENT, COMMAND, ERROR, FAILED, HUMAN, PASSED, PENDING, STALE, GateStatus
from gatedeck.domain.model.definitions import Gate, GateNotes, Mission
from gatedeck.domain.model.next_step import SOME_TEXT, NextStep
from gatedeck.domain.model.records import APPROVAL, RUN, Record
from gatedeck.domain.model.traits import Approval, Traits
from gatedeck.domain.text import join_first
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.findings import Standing, saying, standings
from gatedeck.domain.work.mission_state import binding

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import DecisionData, EvidenceData
    from gatedeck.domain.model.views import Section

NAME = "integrity"
_EXECUTABLE = "100755"


def integrity_gate(project: Mission, *, is_local: bool) -> Gate:
    """With `is_local`, its runs stay out of git, as those of the project's checks do."""
    notes = GateNotes(is_project_check=is_local, runs_after_checks=True)
    return Gate(
        f"{project.id}/{NAME}", project.id, NAME, "No check is weakened", {}, digest(NAME), project.file, None, notes
    )


def is_a_check(status: GateStatus) -> bool:
    return bool(status.gate.command) and not status.traits.has_value


def passed_checks(statuses: Iterable[GateStatus]) -> list[GateStatus]:
    return [status for status in statuses if is_a_check(status) and status.state == PASSED]


def has_something_to_judge(context: MissionContext) -> bool:
    if context.inputs.base.changes is None:
        return True
    return any(
        is_code(path)
        or is_test_file(path)
        or is_settings_file(path)
        or is_workflow(path)
        or old.startswith(_EXECUTABLE)
        for path, (old, _) in context.inputs.changed_files.items()
    )


def _current_run(gate: Gate, context: MissionContext, bound: str) -> Record | None:
    entries = context.ledger.entries(gate.id, RUN, bound_to=(bound,))
    if context.shared:
        entries = [entry for entry in entries if entry.folder != JOURNAL]
    return context.ledger.open(entries[-1]) if entries else None


def _with_findings(passed: GateStatus, found: Sequence[Standing], context: MissionContext) -> GateStatus:
    gate_id = passed.id
    status = passed._replace(remarks=[one.remark for one in found])
    undecided = [one for one in found if not one.is_approved]

    def about(some: Sequence[Standing]) -> str:
        return join_first([one.summary for one in some], 1)

    if rejected := [one.decision for one in undecided if one.decision]:
        reason = f"{rejected[0].who} rejected it{saying(rejected[0])}"
        return status._replace(state=FAILED, reason=reason, waiting_on=HUMAN, step=NextStep("why", gate_id))
    if unexplained := [one for one in undecided if not one.explanation]:
        step = NextStep("evidence", gate_id, ("--text", SOME_TEXT))
        return status._replace(state=FAILED, reason=about(unexplained), waiting_on=AGENT, step=step)
    if waiting := [one for one in undecided if one.finding["needs_approval"]]:
        reason = about(waiting)
        if context.ledger.entries(gate_id, APPROVAL, bound_to=(_binding_of(undecided),)):
            reason += f"; {lacking_signatures(context)}"
        step = NextStep("approve", gate_id)
        if context.checkout.base_branch:
            step = step._replace(options=("--base", context.checkout.base_branch.commit[:12]))
        return status._replace(state=PENDING, reason=reason, waiting_on=HUMAN, step=step)
    if undecided:
        return status._replace(reason=f"only explained: {about(undecided)}", is_explained=True)
    return status._replace(reason=f"approved: {about(found)}")


def _undecided(status: GateStatus, context: MissionContext) -> list[Standing]:
    return [one for one in standings(status.record, context) if not one.is_approved]


def _binding_of(found: Sequence[Standing]) -> str:
    return binding(sorted(one.finding["key"] for one in found))


class IntegrityKind(GateKind):
    name = NAME
    traits = Traits(("approve", "reject"), Approval.FINDINGS, takes_evidence=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        base = context.inputs.base
        if base.changes is None:
            return GateStatus(gate, ERROR, f"cannot tell what changed: {base.name}", step=NextStep("why", gate.id))
        bound = binding(context.base_binding(gate), context.content_binding(gate))
        unmet = GateStatus(gate, PENDING, "it runs after the checks", COMMAND, NextStep("run"), (), (bound,))
        run = _current_run(gate, context, bound)
        if run is None:
            return unmet
        tried = run.data_of(RUN).get("checks")
        if tried is not None and any(check[:16] not in tried for check in context.passed_checks):
            return unmet._replace(state=STALE, reason="another check has passed since it was run")
        passed = GateStatus(gate, PASSED, run.result.get("reading", ""), bindings=(bound,), record=run)
        found = standings(run, context)
        return _with_findings(passed, found, context) if found else passed

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates.integrity_text import finding_sections

        status = context.statuses[gate.id]
        return finding_sections(status, standings(status.record, context), context)

    def request(self, status: GateStatus, context: MissionContext) -> str:
        return f"Approve a changed check on {context.tree.branch or 'this checkout'}: {status.reason}"

    def open_items(self, status: GateStatus, context: MissionContext) -> int:
        return len(_undecided(status, context))

    def decision_binding(self, gate: Gate, context: MissionContext) -> str:
        return _binding_of(_undecided(context.statuses[gate.id], context))

    def decision_data(self, status: GateStatus, context: MissionContext, reason: str) -> DecisionData:
        # With nothing left undecided, a decision replaces the earlier ones.
        found = _undecided(status, context) or standings(status.record, context)
        if not found:
            raise RefusedError(f"{status.id} has found nothing to decide: it is {status.state}, {status.reason}")
        return {
            "reason": reason,
            "amended": [one.summary for one in found],
            "covers": [one.finding["key"] for one in found],
        }

    def check_evidence(
        self, status: GateStatus, context: MissionContext, data: EvidenceData, assets: Sequence[str]
    ) -> EvidenceData:
        data = super().check_evidence(status, context, data, assets)
        if not data["passed"]:
            raise GatedeckError(f"evidence explains what {status.id} has found; a human can `reject` that")
        if not (found := _undecided(status, context)):
            raise RefusedError(f"{status.id} has found nothing to explain: it is {status.state}, {status.reason}")
        return data | {"covers": [one.finding["key"] for one in found]}


KIND = IntegrityKind()
