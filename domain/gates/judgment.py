"""A question that an agent or a human answers, with text and assets."""

from gatedeck.domain.gates.common import judge_recorded
from gatedeck.domain.model.board import HUMAN, PENDING, UNCONFIRMED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import EVIDENCE, Record
from gatedeck.domain.text import one_line, pluralize, shell_word
from gatedeck.domain.work.context import MissionContext


def _describe(evidence: Record) -> str:
    assets = evidence.assets
    attached = f" ({pluralize(len(assets), 'asset')})" if assets else ""
    return f"{evidence.who}: {one_line(evidence.comment)}{attached}"


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    answer = f"gatedeck evidence {shell_word(gate.id)}"
    by_human = gate.spec["judge"] == HUMAN
    status = judge_recorded(
        gate,
        context,
        kinds=(EVIDENCE,),
        bindings=context.decision_bindings(gate) if by_human else (context.content_binding(gate),),
        waiting_on=gate.spec["judge"],
        remedy=f'{answer} --text "..."' + "".join(f" --asset {kind.upper()}" for kind in gate.spec.get("assets", ())),
        describe=_describe,
    )
    if status.state == PENDING and (command := gate.notes.get("suggested")):
        offer = f"`gatedeck bind {shell_word(gate.name)}` would have `{one_line(command, 60)}` decide it"
        return status._replace(reason=f"{status.reason}; {offer}")
    if status.state == UNCONFIRMED and by_human:
        return status._replace(next=f"{answer} --adopt")
    return status
