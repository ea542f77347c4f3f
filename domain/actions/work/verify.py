"""Judges a branch against its base, for CI.

It trusts no run that the branch recorded, and no reviewer that it added.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from gatedeck.domain.checkouts.private import private_checkout
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.diff import read_committed
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.quorum import is_refusal
from gatedeck.domain.model.base_branch import BaseBranch
from gatedeck.domain.model.board import ACCEPTED_RISK, FAILED, PASSED, Board, GateStatus
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import (
    APPROVAL,
    EVIDENCE,
    REJECTION,
    REVIEW,
    RISK,
    WITHDRAWAL,
    Record,
    UnreadableRecordError,
    parse,
    unsuperseded,
)
from gatedeck.domain.model.reviewers import Reviewers
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.runner.scheduler import covered, run_targets
from gatedeck.domain.work.base_definitions import definitions_at_commit
from gatedeck.domain.workspace import Workspace

_DECISIONS = (APPROVAL, REJECTION, RISK, WITHDRAWAL, EVIDENCE, REVIEW)


class Verification(NamedTuple):
    board: Board
    outcomes: Sequence[Outcome]
    # False if the base lists no reviewers, so that a decision was taken on its word.
    decisions_are_signed: bool


def _standing_refusals(checkout: Checkout, commit: str) -> list[Record]:
    listed = checkout.git.run("ls-tree", "-z", commit, "--", f"{LEDGER}/")
    pattern = rf"(\d+ )blob (\w+)\t([^\0]*\.(?:{'|'.join(_DECISIONS)})\.\w+\.\w+\.json)\0"
    entries = {path: mode + blob for mode, blob, path in re.findall(pattern, listed)}
    decisions = []
    for content in read_committed(checkout, entries).values():
        with suppress(UnreadableRecordError):
            decisions.append(parse(content))
    return [record for record in unsuperseded(decisions) if is_refusal(record)]


def read_base_branch(workspace: Workspace, ref: str) -> BaseBranch:
    """Reads what `verify` takes from the base branch.

    The base is the commit at which this branch left `ref`. The reviewers and refusals come from the tip of `ref`.
    """
    tip = workspace.git.commit(ref)
    fork = workspace.git.query("merge-base", tip, "HEAD")
    if not fork:
        raise GatedeckError(f"HEAD shares no commit with {ref} here; fetch the whole history")
    checkout = workspace.checkout()
    definitions, refusals = definitions_at_commit(checkout, tip), _standing_refusals(checkout, tip)
    for problem in definitions.problems:
        if problem.severity == "error" and problem.file != ".":
            raise GatedeckError(f"the definitions at {ref} cannot be read: {problem}")
    listed = {mission.id: Reviewers.of(mission.terms.get(mission.id, {})) for mission in definitions.missions}
    reviewers_by_mission = {mission_id: reviewers for mission_id, reviewers in listed.items() if reviewers.keys}
    return BaseBranch(ref, tip, fork, refusals, reviewers_by_mission, Reviewers.joint(reviewers_by_mission.values()))


def _fail_unproven_passes(board: Board, outcomes: Sequence[Outcome]) -> Iterator[GateStatus]:
    results = {outcome.gate.id: outcome for outcome in outcomes}
    for status in board.gates:
        outcome = results.get(status.id)
        must_have_run = status.gate.command or status.gate.notes.runs_after_checks
        if must_have_run and status.state == PASSED and not (outcome and outcome.result == PASSED):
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
        here, private = workspace, None
        if cold:
            private = stack.enter_context(private_checkout(workspace, cold=True))
            here = private.check_out(workspace.git.commit("HEAD"))
            private.prepare(here.inputs().definitions.setup, options)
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
        # What somebody has overridden or explained comes first.
        gates = sorted(
            _fail_unproven_passes(board, outcomes), key=lambda one: not (one.remarks or one.state == ACCEPTED_RISK)
        )
        if private:
            outcomes = [outcome._replace(log=private.keep_log(outcome.log, outcome.gate.id)) for outcome in outcomes]
    return Verification(board._replace(gates=gates, strict=strict), outcomes, bool(base_branch.joint.keys))
