"""Judges the work of an agent that has stopped. It believes only the gates."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.finish.queue import FinishResult
from gatedeck.domain.agents.conflicts import merge_target
from gatedeck.domain.agents.states import has_changes, is_completed_as_it_is
from gatedeck.domain.agents.stop_policy import can_meet, stop_message, topic_of
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import GAVE_UP, Agent
from gatedeck.domain.model.board import FAILED, Board, GateStatus, needs_human
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace

AUTOPILOT = Actor("autopilot", "autopilot", "autopilot")

_LOG_LINES = 15
_LOG_CHARACTERS = 1200
_MOST_LOGS = 2


class Setback(NamedTuple):
    """Why work cannot land. `message` is for its agent, and is empty if only a human can help."""

    cause: str
    message: str = ""
    # Whether it counts against the agent's attempts.
    is_its_fault: bool = True
    # Whether the human's queue has an item for it already.
    is_queued: bool = False


def _log_ends(logs: dict[str, str]) -> str:
    ends = ((gate_id, tail(log, _LOG_LINES)[-_LOG_CHARACTERS:]) for gate_id, log in list(logs.items())[:_MOST_LOGS])
    return "".join(f"\n\nThe output of {gate_id} ends:\n{end}" for gate_id, end in ends if end)


def _causes(statuses: Sequence[GateStatus]) -> str:
    telling = [status for status in statuses if status.state == FAILED] or statuses
    return join_first([f"{status.id}: {one_line(status.gist, 100)}" for status in telling], 2)


def _unmet_setback(evaluation: Evaluation, board: Board, agent: Agent | None) -> Setback:
    is_first_stop = not (agent and agent.launch and agent.launch.retries)

    def is_todo(status: GateStatus) -> bool:
        # It may not be able to put these right, so it is told once.
        if topic := topic_of(status):
            return is_first_stop and topic not in (agent.session.told if agent else ())
        return can_meet(status, evaluation, evaluation.inputs.known_changes)

    todo = list(filter(is_todo, board.unmet))
    if not todo:
        return Setback(_causes(board.unmet), is_queued=any(map(needs_human, board.unmet)))
    failed = (status for status in todo if status.state == FAILED and status.gate.command)
    logs = {status.id: evaluation.checkout.storage.path(log_path(status.id)) for status in failed}
    return Setback(_causes(todo), stop_message(todo, (), "", evaluation).removeprefix("gatedeck: ") + _log_ends(logs))


def judge(there: Workspace, owner_id: str, agent: Agent | None, options: RunOptions) -> Setback | None:
    """Completes the work if its gates pass, or else says why not."""
    evaluation = there.evaluate()
    if errors := evaluation.board.errors:
        return Setback(str(errors[0]), f"nothing can be checked until you fix this: {errors[0]}")
    owner = evaluation.owner(owner_id)
    is_completed = is_completed_as_it_is(evaluation, owner_id)
    # Gates that passed before the work began would pass on half of it too.
    if agent and agent.session.state == GAVE_UP and not agent.session.gates and not is_completed:
        is_excused = bool(agent.launch and agent.launch.is_excused)
        return Setback(agent.session.note, "your last turn was cut short. Go on with your work.", not is_excused)
    if plan := evaluation.blocking_plan(owner):
        return _unmet_setback(evaluation, Board(gates=[plan]), agent)
    if not (has_changes(evaluation, owner_id) or (isinstance(owner, Mission) and owner.sub_missions)):
        # A human may have completed it, having seen that nothing needs to change.
        completion = evaluation.context(owner).work_state(owner_id).completion
        if not (completion and completion.actor["role"] == "human"):
            advice = 'If nothing needs to change, say why with `gatedeck ask "..."`.'
            return Setback("it changed no file", f"you have changed no file, so your work is not done. {advice}")
    unless_failed = options._replace(skip=lambda status: status.state == FAILED and bool(status.run))
    done = complete(there, owner_id, actor=AUTOPILOT, options=unless_failed)
    return None if done.record else _unmet_setback(there.evaluate(), done.board, agent)


def merge_setback(there: Workspace, result: FinishResult) -> Setback:
    """For work that passes by itself, and that the merge queue has refused for another cause than a conflict."""
    if result.error:
        return Setback(str(result.error))
    if result.board.errors:
        return Setback(str(result.board.errors[0]))
    unmet = result.board.unmet
    broken = [status for status in unmet if status.state == FAILED and status.gate.command and not status.fails_on_base]
    if not (broken and merge_target(there.git, result.into)):
        return Setback(_causes(unmet))
    logs = {outcome.gate.id: outcome.log for outcome in result.outcomes if outcome.went_wrong and outcome.log}
    listed = "".join(f"\n- {status.id}: `{one_line(status.gate.command, 200)}`" for status in broken)
    message = f"your work fails together with {result.into}, which is now merged into your branch. Fix these:{listed}"
    return Setback(f"with {result.into}, {_causes(broken)}", message + _log_ends(logs))
