"""For CI: judges a branch against its base, trusting no run that it recorded and no reviewer that it added."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.gates import plan
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.quorum import is_refusal
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.base_branch import FOLDER_PLAN, BaseBranch
from gatedeck.domain.model.board import CLOSED, FAILED, PASSED, Board, GateStatus
from gatedeck.domain.model.definitions import Mission, Terms, canonical_text
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import APPROVAL, EVIDENCE, REJECTION, REVIEW, RISK, WITHDRAWAL, Record, unsuperseded
from gatedeck.domain.model.reviewers import Reviewers
from gatedeck.domain.runner.scheduler import DEFAULTS, RunOptions, covered, run_targets
from gatedeck.domain.work.closing import landed_unedited
from gatedeck.domain.workspace import Workspace

_DECISIONS = (APPROVAL, REJECTION, RISK, WITHDRAWAL, EVIDENCE, REVIEW)


class Verification(NamedTuple):
    board: Board
    outcomes: Sequence[Outcome]
    # False if the base lists no reviewers, so that a decision was taken on its word.
    decisions_are_signed: bool


@contextmanager
def clean_checkout(workspace: Workspace, commit: str) -> Iterator[Workspace]:
    """The commit in a temporary repository, which borrows this one's objects and has its branches."""
    git, layout = workspace.git, workspace.git.layout
    with TemporaryDirectory(prefix="gatedeck-", ignore_cleanup_errors=True) as folder:
        top = Workspace(os.path.realpath(folder))
        algorithm = git.run("rev-parse", "--show-object-format").strip()
        top.git.run(
            "init", "--quiet", "--template=", "--initial-branch=gatedeck-verify", f"--object-format={algorithm}"
        )
        top.storage.write(".git/objects/info/alternates", os.fsencode(f"{layout.common_dir}/objects\n"))
        if os.path.exists(f"{layout.common_dir}/shallow"):
            shutil.copy(f"{layout.common_dir}/shallow", f"{folder}/.git")
        refs = git.run(
            "for-each-ref", "--format=create %(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags"
        )
        top.git.run("update-ref", "--stdin", stdin=os.fsencode(refs))
        top.git.run("checkout", "--quiet", "--detach", commit)
        os.makedirs(root := os.path.normpath(f"{top.root}/{layout.prefix}"), exist_ok=True)
        yield Workspace(root)


class _Revision(NamedTuple):
    """What an audit needs of one commit. `unclosed` has the completions there that did not close their mission."""

    missions: list[Mission]
    terms: dict[str, Terms]
    records: set[str]
    refusals: list[Record]
    closed: dict[str, str]
    unclosed: set[str]


def _standing_refusals(ledger: Ledger) -> list[Record]:
    decisions = [entry for entry in ledger.everything() if entry.kind in _DECISIONS]
    return [record for record in unsuperseded(list(ledger.readable(decisions))) if is_refusal(record)]


def _revision(workspace: Workspace, commit: str, ref: str) -> _Revision:
    with clean_checkout(workspace, commit) as base:
        evaluation = base.evaluate()
        if errors := evaluation.board.file_errors:
            raise GatedeckError(f"the definitions at {ref} cannot be read: {errors[0]}")
        terms, closed, unclosed = {}, {}, set()
        for status in evaluation.board.missions:
            context = evaluation.context(status.mission)
            completion = context.work_state(status.id).completion
            if status.state == CLOSED or (completion and landed_unedited(completion, evaluation.checkout, ["HEAD"])):
                closed[status.id] = status.mission.digest
            else:
                terms[status.id] = plan.current_terms(context)
                unclosed |= {completion.id} if completion else set()
        if folder_gates := {f"gate {gate.id}": canonical_text(gate) for gate in evaluation.definitions.folder_gates}:
            terms[FOLDER_PLAN] = {FOLDER_PLAN: folder_gates}
        missions, records = [status.mission for status in evaluation.board.missions], set(base.storage.names(LEDGER))
        return _Revision(missions, terms, records, _standing_refusals(evaluation.ledger), closed, unclosed)


def read_base_branch(workspace: Workspace, ref: str) -> BaseBranch:
    """Reviewers and refusals are those of `ref` itself; the goalposts, those of the commit where the branch left it."""
    tip = workspace.git.commit(ref)
    fork = workspace.git.query("merge-base", tip, "HEAD")
    if not fork:
        raise GatedeckError(f"HEAD shares no commit with {ref} here; fetch the whole history")
    base = _revision(workspace, fork, ref)
    newest = base if tip == fork else _revision(workspace, tip, ref)
    listed = {mission.id: Reviewers.of(mission.terms.get(mission.id, {})) for mission in newest.missions}
    reviewers_by_mission = {mission_id: reviewers for mission_id, reviewers in listed.items() if reviewers.keys}
    return BaseBranch(
        commit=fork,
        records=base.records,
        missions={mission.id: mission for mission in base.missions if mission.id not in base.closed},
        terms=base.terms,
        closed=base.closed,
        unclosed=base.unclosed,
        refusals=newest.refusals,
        reviewers_by_mission=reviewers_by_mission,
        joint=Reviewers.joint(reviewers_by_mission.values()),
    )


def _distrusted(board: Board, outcomes: Sequence[Outcome]) -> Iterator[GateStatus]:
    results = {outcome.gate.id: outcome for outcome in outcomes}
    for status in board.gates:
        outcome = results.get(status.id)
        if status.gate.command and status.state == PASSED and not (outcome and outcome.result == PASSED):
            status = status._replace(state=FAILED, reason=outcome.detail if outcome else "it was not run")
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
    """With `cold`, HEAD is judged in a clean checkout, where nothing that is uncommitted or ignored can help."""
    base_branch, actor = read_base_branch(workspace, base), actor or Actor.here(workspace.git)
    with ExitStack() as stack:
        here = stack.enter_context(clean_checkout(workspace, workspace.git.commit("HEAD"))) if cold else workspace
        verifying = here.under(base_branch)
        evaluation = verifying.evaluate()
        targets = [target for name in names for target in evaluation.find_all(name)]
        outcomes, evaluation = run_targets(verifying, evaluation, targets, actor, options._replace(force=True))
        board = covered(evaluation, targets, options)
        # Whatever was asked for, and in every shard, no goalpost may have moved.
        others = evaluation.covering(targets).gates if options.shard else ()
        extra = [
            s
            for s in (*evaluation.board.gates, *others)
            if s.traits.guards_definitions and s.gate.owner in base_branch.terms and s.changed
        ]
        extra += [status for status in others if not status.gate.is_runnable]
        board = board._replace(gates=list({status.id: status for status in (*board.gates, *extra)}.values()))
        gates = list(_distrusted(board, outcomes))
        if cold:
            outcomes = [outcome._replace(log=_kept_log(workspace, here, outcome)) for outcome in outcomes]
    return Verification(board._replace(gates=gates, strict=strict), outcomes, bool(base_branch.joint.keys))


def _kept_log(workspace: Workspace, temporary: Workspace, outcome: Outcome) -> str:
    if not os.path.exists(outcome.log):
        return ""
    return str(shutil.copy(outcome.log, workspace.storage.prepare(os.path.relpath(outcome.log, temporary.root))))
