"""Where each finding of the integrity gate stands: decided by a human, explained, or neither."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.model.records import APPROVAL, EVIDENCE, REJECTION, RUN, Record
from gatedeck.domain.text import one_line
from gatedeck.domain.work.mission_state import MissionState

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import DecisionData, StoredFinding


class Standing(NamedTuple):
    """A finding, with the last human decision on it and its last explanation."""

    finding: StoredFinding
    decision: Record | None
    explanation: Record | None

    @property
    def is_approved(self) -> bool:
        return self.decision is not None and self.decision.kind == APPROVAL

    @property
    def summary(self) -> str:
        finding = self.finding
        place = f"{finding['path']}:{finding['line']}" if finding["line"] else finding["path"]
        return f"{place}: {finding['text']}" if place else finding["text"]

    @property
    def remark(self) -> str:
        if self.decision:
            verb = "approved" if self.is_approved else "rejected"
            return f"{self.summary} [{self.decision.who} {verb} it{saying(self.decision)}]"
        if self.explanation:
            return f"{self.summary} [{self.explanation.who}'s word{saying(self.explanation)}]"
        return self.summary


def saying(record: Record) -> str:
    return f": {one_line(record.comment, 200)}" if record.comment else ""


def _decision_of(record: Record) -> DecisionData:
    return record.data_of(APPROVAL if record.kind == APPROVAL else REJECTION)


def standings(run: Record | None, context: MissionState) -> list[Standing]:
    findings = run.data_of(RUN).get("findings") if run and run.kind == RUN else None
    if not run or not findings:
        return []
    decisions = map(context.ledger.open, context.valid_decisions(run.subject, APPROVAL, REJECTION))
    decided = {key: record for record in decisions for key in _decision_of(record).get("covers", ())}
    evidence = context.ledger.records(run.subject, EVIDENCE)
    explained = {key: record for record in evidence for key in record.data_of(EVIDENCE).get("covers", ())}
    return [Standing(one, decided.get(one["key"]), explained.get(one["key"])) for one in findings]
