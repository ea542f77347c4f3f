"""Judges a branch against its base, for CI.

It trusts no run that the branch recorded, and no reviewer that it added.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.quorum import is_refusal
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.base_branch import BaseBranch
from gatedeck.domain.model.board import FAILED, PASSED, Board, GateStatus
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.records import APPROVAL, EVIDENCE, REJECTION, REVIEW, RISK, WITHDRAWAL, Record, unsuperseded
from gatedeck.domain.model.reviewers import Reviewers
from gatedeck.domain.runner.clean_checkout import clean_checkout
from gatedeck.domain.runner.options import DEFAULTS, RunOptions
from gatedeck.domain.runner.scheduler import covered, run_targets
from gatedeck.domain.workspace import Workspace

_DECISIONS = (APPROVAL, REJECTION, RISK, WITHDRAWAL, EVIDENCE, REVIEW)


class Verification(NamedTuple):
    board: Board
    outcomes: Sequence[Outcome]
    # False if the base lists no reviewers, so that a decision was taken on its word.
    decisions_are_signed: bool


def _standing_refusals(ledger: Ledger) -> list[Record]:
    decisions = [entry for entry in ledger.everything() if entry.kind in _DECISIONS]
    return [record for record in unsuperseded(list(ledger.readable(decisions))) if is_refusal(record)]


def read_base_branch(workspace: Workspace, ref: str) -> BaseBranch:
    """Reads what `verify` takes from the base branch.

    The base is the commit at which this branch left `ref`. The reviewers and refusals come from the tip of `ref`.
    """
    tip = workspace.git.commit(ref)
    fork = workspace.git.query("merge-base", tip, "HEAD")
    if not fork:
        raise GatedeckError(f"HEAD shares no commit with {ref} here; fetch the whole history")
    with clean_checkout(workspace, tip) as base:
        inputs = base.inputs()
        refusals = _standing_refusals(inputs.ledger)
    for problem in inputs.definitions.problems:
        if problem.severity == "error" and problem.file != ".":
            raise GatedeckError(f"the definitions at {ref} cannot be read: {problem}")
    listed = {mission.id: Reviewers.of(mission.terms.get(mission.id, {})) for mission in inputs.definitions.missions}
    reviewers_by_mission = {mission_id: reviewers for mission_id, reviewers in listed.items() if reviewers.keys}
    return BaseBranch(ref, tip, fork, refusals, reviewers_by_mission, Reviewers.joint(reviewers_by_mission.values()))


def _fail_unproven_passes(board: Board, outcomes: Sequence[Outcome]) -> Iterator[GateStatus]:
    results = {outcome.gate.id: outcome for outcome in outcomes}
    for status in board.gates:
        outcome = results.get(status.id)
        if status.gate.command and status.state == PASSED and not (outcome and outcome.result == PASSED):
            reason = outcome.detail if outcome else "it was not run"
            status = status._replace(state=FAILED, reason=reason)
        yield status


def verify(
    workspace: Workspace,
    base: str,
    *names: str,
    cold: bool = False,
    strict: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Verification:
    """Runs the gates again, and judges the branch against `base`.

    With `cold`, it judges HEAD in a clean checkout, where no uncommitted or ignored file can help.
    """
    base_branch = read_base_branch(workspace, base)
    actor = actor or Actor.here(workspace.git)
    with ExitStack() as stack:
        here = workspace
        if cold:
            here = stack.enter_context(clean_checkout(workspace, workspace.git.commit("HEAD")))
        verifying = here.under(base_branch)
        evaluation = verifying.evaluate()
        targets = [target for name in names for target in evaluation.find_all(name)]
        outcomes, evaluation = run_targets(verifying, evaluation, targets, actor, options._replace(force=True))
        board = covered(evaluation, targets, options)
        # A weakened definition fails the verification, whatever the targets and the shard are.
        extra = [status for status in evaluation.board.gates if status.traits.guards_definitions and status.changed]
        if options.shard:
            extra += [status for status in evaluation.covering(targets).gates if not status.gate.is_runnable]
        board = board._replace(gates=list({status.id: status for status in (*board.gates, *extra)}.values()))
        gates = list(_fail_unproven_passes(board, outcomes))
        if cold:
            outcomes = [outcome._replace(log=_kept_log(workspace, here, outcome)) for outcome in outcomes]
    return Verification(board._replace(gates=gates, strict=strict), outcomes, bool(base_branch.joint.keys))


def _kept_log(workspace: Workspace, temporary: Workspace, outcome: Outcome) -> str:
    if not os.path.exists(outcome.log):
        return ""
    return str(shutil.copy(outcome.log, workspace.storage.prepare(os.path.relpath(outcome.log, temporary.root))))
