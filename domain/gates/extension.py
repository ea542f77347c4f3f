"""A check that one of the repository's extensions decides. A run asks it for its task; evidence answers that."""

from gatedeck.domain.gates.common import judge_recorded
from gatedeck.domain.model.board import AGENT, COMMAND, PASSED, PENDING, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import EVIDENCE, RUN, Record
from gatedeck.domain.text import one_line, shell_word
from gatedeck.domain.work.context import MissionContext


def _describe(record: Record) -> str:
    return str(record.result.get("reading") or f"{record.who}: {one_line(record.comment)}")


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    name = shell_word(gate.id)
    status = judge_recorded(
        gate,
        context,
        kinds=(RUN, EVIDENCE),
        bindings=(context.content_binding(gate),),
        waiting_on=COMMAND,
        remedy=f"gatedeck run {name}",
        describe=_describe,
    )
    if status.state == PASSED and status.record and status.record.kind == RUN:
        reason = f"its task awaits evidence; `gatedeck why {name}` shows it"
        return status._replace(
            state=PENDING, reason=reason, waiting_on=AGENT, next=f'gatedeck evidence {name} --text "..."'
        )
    return status
