"""Judges the work of an agent that has stopped. It believes only the gates."""

from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.finish.setback import Setback, causes_of, log_ends
from gatedeck.domain.agents.states import has_changes, is_completed_as_it_is
from gatedeck.domain.agents.stop_policy import can_meet, stop_message, topic_of
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import GAVE_UP, Agent
from gatedeck.domain.model.board import FAILED, Board, GateStatus, needs_human
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system.logs import log_path
from gatedeck.domain.workspace import Workspace

AUTOPILOT = Actor("autopilot", "autopilot", "autopilot")


def _unmet_setback(evaluation: Evaluation, board: Board, agent: Agent | None) -> Setback:
    is_first_stop = not (agent and agent.launch and agent.launch.retries)

    def is_todo(status: GateStatus) -> bool:
        # It may not be able to put these right, so it is told once.
        if topic := topic_of(status):
            return is_first_stop and topic not in (agent.session.told if agent else ())
        return can_meet(status, evaluation, evaluation.inputs.known_changes)

    todo = list(filter(is_todo, board.unmet))
    if not todo:
        return Setback(causes_of(board.unmet), is_queued=any(map(needs_human, board.unmet)))
    failed = (status for status in todo if status.state == FAILED and status.gate.command)
    logs = {status.id: evaluation.checkout.storage.path(log_path(status.id)) for status in failed}
    return Setback(causes_of(todo), stop_message(todo, (), "", evaluation).removeprefix("gatedeck: ") + log_ends(logs))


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
