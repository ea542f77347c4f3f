"""A gate on a command that must exit 0. Only a run by gatedeck passes it."""

from typing import TYPE_CHECKING

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import judge_recorded
from gatedeck.domain.model.board import COMMAND, FAILED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import RUN, Record
from gatedeck.domain.text import one_line, pluralize
from gatedeck.domain.work.base_results import failures_on_base
from gatedeck.domain.work.context import MissionContext

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import RunData


def ran_no_test(run: "RunData") -> bool:
    """Tells whether the command succeeded although its test runner found no test, or skipped them all."""
    tests = run.get("tests")
    return tests is not None and run["exit_code"] == 0 and not (tests["passed"] or tests["failed"])


def _result_in_words(run: "RunData") -> str:
    took = f"in {run['seconds']:.1f}s"
    by_exit_code = f"exit {run['exit_code']} {took}"
    if "tests" not in run:
        return by_exit_code
    passed, failed, skipped = run["tests"]["passed"], run["tests"]["failed"], run["tests"]["skipped"]
    if ran_no_test(run):
        if skipped:
            return f"no test ran, {skipped} skipped; remove the skip or the filter, or install what the tests need"
        return "no test ran, as none was found; add one, or correct the command's folder or filter"
    if failed:
        failures = f"{failed} of {pluralize(passed + failed, 'test')} {'fails' if failed == 1 else 'fail'}"
        return f"{by_exit_code}, but {failures}" if run["passed"] else failures
    if not passed:
        return by_exit_code
    passes = pluralize(passed, "test passes", "tests pass")
    if not run["passed"]:
        return f"{by_exit_code}, though {passes}"
    return f"{passes} {took}, {skipped} skipped" if skipped else f"{passes} {took}"


def describe(run: Record) -> str:
    if run.data_of(RUN).get("timed_out"):
        return f"timed out after {run.data_of(RUN)['seconds']:.0f}s"
    result: str = run.result.get("reading") or _result_in_words(run.data_of(RUN))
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
