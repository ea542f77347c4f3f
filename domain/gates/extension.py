"""A gate that one of the repository's extensions decides. A run asks it for a task, and evidence answers that task."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event
from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import BrokenRunError, GateKind
from gatedeck.domain.gates.recorded import judge_recorded
from gatedeck.domain.model.board import AGENT, COMMAND, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import SOME_TEXT, NextStep
from gatedeck.domain.model.outcome import CANCELLED, Outcome
from gatedeck.domain.model.records import EVIDENCE, RUN, Record
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.system.logs import tail
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import EvidenceData, RunData


def _describe(record: Record) -> str:
    return str(record.result.get("reading") or f"{record.who}: {one_line(record.comment)}")


class ExtensionKind(GateKind):
    name = "extension"
    traits = Traits(takes_evidence=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        status = judge_recorded(
            gate,
            context,
            kinds=(RUN, EVIDENCE),
            bindings=(context.content_binding(gate),),
            waiting_on=COMMAND,
            step=NextStep("run", gate.id),
            describe=_describe,
        )
        if status.state == PASSED and status.record and status.record.kind == RUN:
            reason = f"its task awaits evidence; `{NextStep('why', gate.id)}` shows it"
            return status._replace(
                state=PENDING,
                reason=reason,
                waiting_on=AGENT,
                step=NextStep("evidence", gate.id, ("--text", SOME_TEXT)),
            )
        return status

    def run(self, status: GateStatus, context: MissionContext, cancel: Event) -> tuple[Outcome, RunData | None]:
        """Asks the extension for its task."""
        from gatedeck.domain.gates.extension_protocol import BreachError, Conversation

        gate = status.gate
        conversation = Conversation(gate, context, cancel)
        try:
            task = conversation.resolve()
        except BreachError as breach:
            if cancel.is_set():
                return Outcome(gate, CANCELLED, "cancelled; nothing is recorded"), None
            return Outcome(gate, FAILED, str(breach), conversation.log, ran=True), {
                "passed": False,
                "reading": str(breach),
            }
        if status.met():
            return Outcome(gate, status.state, status.reason, conversation.log), None
        data: RunData = {"reading": "its extension set a task", "task": task.id[:200]}
        return Outcome(gate, PENDING, task.wording(), conversation.log, ran=True), data

    def check_evidence(
        self, status: GateStatus, context: MissionContext, data: EvidenceData, assets: Sequence[str]
    ) -> EvidenceData:
        """Submits passing evidence to the extension. The pass counts only if the extension accepts it."""
        from gatedeck.domain.gates.extension_protocol import BreachError, Conversation
        from gatedeck.domain.ledger.assets import read_assets

        if not data["passed"] or "value" in data:
            return super().check_evidence(status, context, data, assets)
        read_assets(assets, ())
        conversation = Conversation(status.gate, context, Event())
        try:
            conversation.submit(conversation.resolve(), data["text"], assets)
        except BreachError as breach:
            message = f"{status.id} failed: {breach}"
            if log_end := one_line(tail(conversation.log, 3), 300):
                message += f". Its log ends: {log_end}"
            raise BrokenRunError(message, str(breach)) from None
        return data


KIND = ExtensionKind()
