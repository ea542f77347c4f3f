"""Merges finished work, after its gates have held on the merged result, and closes its mission."""

from collections.abc import Sequence
from typing import NamedTuple

from ..actor import Actor
from ..board import CLOSED, Board
from ..checkpoints import work_in_hand
from ..errors import RefusedError
from ..evaluation import Evaluation
from ..git import path_lines
from ..model import Mission, Owner
from ..records import CLOSING, ISOLATION, Record
from ..selection import bookkeeping
from ..storage import LEDGER
from ..words import shell_word, some
from ..workspace import Workspace
from . import merging
from .completing import Completion, complete
from .deciding import as_human
from .outcome import Outcome
from .recording import append
from .running import DEFAULTS, RunOptions


class RiskError(RefusedError):
    """The work rests on an accepted risk, and no human has said to merge it all the same."""


class Finish(NamedTuple):
    """`summary` is empty if the work is not finished; `board.unmet` then says why."""

    summary: str
    board: Board
    outcomes: Sequence[Outcome]
    merge: str = ""


def _isolation(evaluation: Evaluation, owner: Owner) -> Record | None:
    """The record that put this work on the branch that is checked out."""
    records = evaluation.ledger.records(owner.id, ISOLATION)
    return next((record for record in reversed(records) if record.data["branch"] == evaluation.facts.tree.branch), None)


def _where_the_work_is(workspace: Workspace, name: str | None) -> tuple[Workspace, Evaluation, Owner]:
    evaluation = workspace.evaluate()
    owner = work_in_hand(evaluation, name)
    for branch, ledger in () if _isolation(evaluation, owner) else evaluation.scene(owner).elsewhere:
        isolated = any(
            record.data["branch"] == branch for record in ledger.readable(ledger.entries(owner.id, ISOLATION))
        )
        if isolated and (there := merging.checkout_of(workspace.git, branch)):
            evaluation = there.evaluate()
            return there, evaluation, evaluation.owner(owner.id)
    return workspace, evaluation, owner


class _Finisher:
    def __init__(
        self, source: Workspace, owner: Owner, actor: Actor, options: RunOptions, verify: str, with_risks: bool
    ) -> None:
        self._source, self._owner, self._actor = source, owner, actor
        self._options, self._verify, self._with_risks = options, verify, with_risks
        self._closing: Record | None = None

    def verified(self) -> Completion:
        """Complete the work on today's content, and close its mission."""
        done = complete(self._source, self._owner.id, verify=self._verify, actor=self._actor, options=self._options)
        if done.record is None:
            return done
        evaluation = self._source.evaluate()
        scene, actor = evaluation.scene(self._owner), self._actor
        if risks := done.record.data["risks"]:
            if not self._with_risks:
                raise RiskError(
                    f"{self._owner.id} rests on accepted risks ({some(risks)}); a human can finish it, with --confirm"
                )
            actor = as_human(scene, actor, f"finish {shell_word(self._owner.id)}")
        if isinstance(self._owner, Mission) or risks:
            data = {"risks": risks, "closes": isinstance(self._owner, Mission)}
            self._closing = append(scene, CLOSING, self._owner.id, actor, data, bound_to=done.record.id)
        return done

    def take_back(self) -> None:
        if self._closing:
            self._source.storage.remove(f"{LEDGER}/{self._closing.file_name}")


def _tidy_up(source: Workspace, target: Workspace | None, branch: str, into: str, folder: str) -> str:
    if target is None:
        # The merge has these already. Staged, they are no obstacle to switching to it.
        paths = path_lines([path for path in merging.uncommitted(source.git) if bookkeeping(path)])
        source.git.run("update-index", "--add", "--remove", "--stdin", stdin=paths)
        if source.git.ask("switch", "--quiet", into) is None:
            return f"You are still on {branch}."
    elif source.git.layout.git_dir == source.git.layout.common_dir:
        return f"You are still on {branch}."
    elif kept := merging.remove_worktree(source, target, folder):
        return f"The worktree {source.root} is kept: {kept}."
    (target or source).git.ask("branch", "--quiet", "--delete", branch)
    return (
        f"Removed the branch and its worktree; go on in {target.root}."
        if target
        else f"You are on {into}, and {branch} is deleted."
    )


def finish(
    workspace: Workspace,
    name: str | None = None,
    *,
    into: str = "",
    verify: str = "",
    with_risks: bool = False,
    keep: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Finish:
    """On any failure, both branches and the worktree are as they were. `with_risks` is a human's say-so."""
    source, evaluation, owner = _where_the_work_is(workspace, name)
    if evaluation.mission_status(owner).state == CLOSED:
        raise RefusedError(f"{owner.id} is closed already")
    git, branch, isolation = source.git, evaluation.facts.tree.branch, _isolation(evaluation, owner)
    into = into or (isolation.data["into"] if isolation else evaluation.facts.trunk.name)
    finisher = _Finisher(source, owner, actor or Actor.here(git), options, verify, with_risks)
    if branch and branch == into:
        record, board, outcomes = finisher.verified()
        return Finish(f"Finished {owner.id}, with nothing to merge." if record else "", board, outcomes)

    if not branch or not (before := git.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{into}")):
        raise RefusedError(f"there is no local branch '{into}'; see --into" if branch else "HEAD is on no branch")
    if loose := [path for path in merging.uncommitted(git) if not bookkeeping(path)]:
        raise RefusedError(f"commit the work first: {some(loose)}")
    parents, target = list(dict.fromkeys([before, evaluation.facts.tree.head])), merging.checkout_of(git, into)
    try:
        with merging.trial_merge(git, branch, before):
            record, board, outcomes = finisher.verified()
            if record is None:
                return Finish("", board, outcomes)
            if moved := [path for path in merging.uncommitted(git, "--untracked-files=no") if not bookkeeping(path)]:
                raise RefusedError(f"{some(moved)} changed meanwhile, so the gates did not see what would be merged")
            merge = merging.commit_merge(git, parents, f"Merge {branch}: {' '.join(owner.title.split())}")
        if target:
            merging.advance(target, merge, isolation.data["carried"] if isolation else {})
        else:
            git.run("update-ref", "-m", f"merge {branch}: finished", f"refs/heads/{into}", merge, before)
    except BaseException:
        finisher.take_back()
        raise
    folder = evaluation.scene(owner).mission.notes.get("folder", "")
    after = "" if keep else _tidy_up(source, target, branch, into, folder)
    return Finish(f"Merged {branch} into {into}, as {merge[:12]}. {after}".strip(), board, outcomes, merge)
