"""A command that must exit 0. Nothing but a run by gatedeck passes it."""

from gatedeck.domain.gates.common import judge_recorded
from gatedeck.domain.model.board import COMMAND, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import RUN, Record
from gatedeck.domain.text import one_line, shell_word
from gatedeck.domain.work.context import MissionContext


def describe(run: Record) -> str:
    if run.data_of(RUN).get("timed_out"):
        return f"timed out after {run.data_of(RUN)['seconds']:.0f}s"
    result: str = (
        run.result.get("reading") or f"exit {run.data_of(RUN)['exit_code']} in {run.data_of(RUN)['seconds']:.1f}s"
    )
    if earlier := run.data_of(RUN).get("failed_as"):
        return f"{result}; redefined after `{one_line(earlier, 60)}` failed"
    return result


def _choice(gate: Gate) -> str:
    if "chosen_by" not in gate.notes:
        return ""
    typos = (f", as `{one_line(command, 40)}` could not start" for command in gate.notes["in_place_of"][:1])
    return f"; {gate.notes['chosen_by']} chose `{one_line(gate.title, 60)}`" + "".join(typos)


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    return judge_recorded(
        gate,
        context,
        kinds=(RUN,),
        bindings=(context.content_binding(gate),),
        waiting_on=COMMAND,
        remedy=f"gatedeck run {shell_word(gate.id)}",
        describe=lambda run: describe(run) + _choice(gate),
    )
