"""Runs the unmet command gates."""

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.runner.scheduler import DEFAULTS, RunOptions, RunReport, covered, run_targets
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


def run(workspace: Workspace, *names: str, actor: Actor | None = None, options: RunOptions = DEFAULTS) -> RunReport:
    """Run the unmet command gates of these gates, missions and sub-missions, or else of the workspace."""
    evaluation = workspace.evaluate()
    targets = [target for name in names for target in evaluation.find_all(name)]
    if all(isinstance(target, Gate) and not target.is_runnable for target in targets):
        for status in evaluation.covering(targets).unmet if targets else ():
            raise RefusedError(f"{status.id} is a {status.gate.kind} gate, with no command to run; next: {status.next}")
    outcomes, evaluation = run_targets(workspace, evaluation, targets, actor, options)
    try:
        targets = [found for target in targets for found in evaluation.find_all(target.id, type(target))]
    except GatedeckError as error:
        raise RefusedError(
            f"the definitions changed during the run; see `gatedeck status {shell_word(names[0])}`"
        ) from error
    return RunReport(outcomes, covered(evaluation, targets, options))
