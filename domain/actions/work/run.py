"""Runs the unmet command gates."""

from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions, RunReport
from gatedeck.domain.runner.scheduler import covered, run_targets
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


def _is_unbegun(status: GateStatus, evaluation: Evaluation) -> bool:
    """Tells whether the gate belongs to a sub-mission that is blocked, or that nobody has claimed or worked on."""
    context = evaluation.context(status.gate)
    sub_id = status.gate.owner
    if sub_id not in context.subs or context.work_state(sub_id).done:
        return False
    if sub_id in context.blocked:
        return not context.work_state(sub_id).first_start
    fence = context.subs[sub_id].fence
    changed = evaluation.inputs.changed_files
    return not context.start_of(sub_id) and not any(fence is None or matches(fence, path) for path in changed)


def run(workspace: Workspace, *names: str, actor: Actor | None = None, options: RunOptions = DEFAULTS) -> RunReport:
    """Runs the unmet command gates of the named gates, missions and sub-missions, or else of the whole workspace."""
    evaluation = evaluate_to_act(workspace, actor)
    targets = [target for name in names for target in evaluation.find_all(name)]
    if targets and all(isinstance(target, Gate) and not target.is_runnable for target in targets):
        unmet = evaluation.covering(targets).unmet
        if unmet:
            first = unmet[0]
            raise RefusedError(f"{first.id} is a {first.gate.kind} gate, with no command to run; next: {first.next}")
    if not (names or options.shard or options.force):
        unbegun = {status.id for status in evaluation.board.gates if _is_unbegun(status, evaluation)}
        skip = options.skip
        options = options._replace(skip=lambda status: status.id in unbegun or skip(status))
    outcomes, evaluation = run_targets(workspace, evaluation, targets, actor, options)
    try:
        targets = [found for target in targets for found in evaluation.find_all(target.id, type(target))]
    except GatedeckError as error:
        raise RefusedError(
            f"the definitions changed during the run; see `gatedeck status {shell_word(names[0])}`"
        ) from error
    return RunReport(outcomes, covered(evaluation, targets, options))
