"""A gate on a question that an agent or a human answers, with text and assets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import judge_recorded
from gatedeck.domain.model.board import HUMAN, PENDING, STALE, UNCONFIRMED, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import SOME_TEXT, NextStep
from gatedeck.domain.model.records import EVIDENCE, Record
from gatedeck.domain.model.traits import Approval, Traits
from gatedeck.domain.text import one_line, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.decided_edits import with_same_edits

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


def _describe(evidence: Record) -> str:
    text = f"{evidence.who}: {one_line(evidence.comment)}"
    if evidence.assets:
        text += f" ({pluralize(len(evidence.assets), 'asset')})"
    return text


class JudgmentKind(GateKind):
    name = "judgment"
    traits = Traits(approval=Approval.VERDICT, takes_evidence=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        by_human = gate.spec["judge"] == HUMAN
        options = ["--text", SOME_TEXT]
        for asset_kind in gate.spec.get("assets", ()):
            options += ["--asset", asset_kind.upper()]
        bindings = [context.content_binding(gate)]
        if by_human:
            changes = self.judged_changes(gate, context)
            bindings = with_same_edits(context.decision_bindings(gate), gate, EVIDENCE, changes, context)
        status = judge_recorded(
            gate,
            context,
            kinds=(EVIDENCE,),
            bindings=bindings,
            waiting_on=gate.spec["judge"],
            step=NextStep("evidence", gate.id, tuple(options)),
            describe=_describe,
            trusts_external_pass=True,
        )
        if status.state == PENDING and (command := gate.notes.suggested_command):
            offer = f"`{NextStep('bind', gate.name)}` would have `{one_line(command, 60)}` decide it"
            return status._replace(reason=f"{status.reason}; {offer}")
        if status.state == UNCONFIRMED and by_human:
            return status._replace(step=NextStep("evidence", gate.id, ("--adopt",)))
        return status

    def judged_changes(self, gate: Gate, context: MissionContext) -> Changes:
        if gate.spec["judge"] != HUMAN:
            return {}
        return context.decided_changes(gate) or {}

    def request(self, status: GateStatus, context: MissionContext) -> str:
        if status.state == STALE:
            return f"Judge {status.id} again: {status.reason}"
        return f"Judge {status.id}: {status.gist}"

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates import sections

        status = context.statuses[gate.id]
        if status.met() or not context.mission.id:
            yield from sections.result(status, context, log_lines)
        else:
            changes = context.changes.files(gate.owner) or {}
            to_judge = {path: pair for path, pair in changes.items() if path in context.scope(gate)}
            yield from sections.result(status, context, log_lines, to_judge)
            if gate.spec["judge"] == HUMAN:
                yield from sections.other_uncommitted_edits(gate, context, to_judge)
        yield from sections.definition(gate)
        yield from sections.scope(gate, context)


KIND = JudgmentKind()
