"""A gate on a command that must exit 0. Only a run by gatedeck passes it."""

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import judge_recorded
from gatedeck.domain.model.board import COMMAND, FAILED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import RUN, Record
from gatedeck.domain.text import one_line
from gatedeck.domain.work.base_results import failures_on_base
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


def _who_chose(gate: Gate) -> str:
    """Says who chose a command that `--verify` added. The text is to follow the command's result."""
    if not gate.notes.chosen_by:
        return ""
    text = f"; {gate.notes.chosen_by} chose `{one_line(gate.title, 60)}`"
    if gate.notes.replaced_commands:
        text += f", as `{one_line(gate.notes.replaced_commands[0], 40)}` could not start"
    return text


class CommandKind(GateKind):
    name = "command"

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        status = judge_recorded(
            gate,
            context,
            kinds=(RUN,),
            bindings=(context.content_binding(gate),),
            waiting_on=COMMAND,
            step=NextStep("run", gate.id),
            describe=lambda run: describe(run) + _who_chose(gate),
        )
        if status.state != FAILED or not gate.notes.is_project_check:
            return status
        failures = failures_on_base(gate, context)
        if not failures:
            return status
        is_alike = status.run.get("failure", "") in failures
        reason = f"{status.reason}; it fails on the base too"
        if not is_alike:
            reason += ", but in another way"
        return status._replace(reason=reason, fails_on_base=True, is_old_failure=is_alike)


KIND = CommandKind()
