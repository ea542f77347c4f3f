"""Finds the branch that has a piece of work, and the branch that it goes into."""

from typing import NamedTuple

from gatedeck.domain.checkouts.update import checkout_of
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.branches import ISOLATED_FOR
from gatedeck.domain.git.operations import operation_in_progress
from gatedeck.domain.model.board import FINISHED
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.model.records import ISOLATION
from gatedeck.domain.work.location import isolated_in, unmerged_isolation
from gatedeck.domain.workspace import Workspace


class Request(NamedTuple):
    """Work to finish. Without `owner_id`, it is whichever work the branch has in hand."""

    branch: str
    into: str
    owner_id: str = ""


def _branch_of(evaluation: Evaluation, owner: Owner) -> str:
    context, checkout = evaluation.context(owner), evaluation.checkout
    if context.mission.notes.is_permanent or context.isolation(owner.id):
        return checkout.tree.branch
    if worktree := isolated_in(context, owner.id):
        return worktree.branch
    for branch in checkout.branches.with_setting(ISOLATED_FOR, owner.id):
        is_merged = checkout.git.is_ancestor(f"refs/heads/{branch}", "HEAD")
        if not is_merged or (checkout.target.is_checked_out and evaluation.owner_status(owner).state in FINISHED):
            return branch
    state = context.work_state(owner.id)
    if state.claim and state.claim != state.held_here and not state.completed_on:
        return checkout.branches.current_name(state.claim.branch)
    return state.completed_on or unmerged_isolation(context, owner.id) or checkout.tree.branch


def _find(evaluation: Evaluation, name: str | None) -> tuple[str, str]:
    """Gives the branch and the id of the work. A name that no work has here can be that of a branch."""
    branches = evaluation.checkout.branches
    try:
        owner = work_in_hand(evaluation, name)
    except GatedeckError:
        if name and (isolated := branches.with_setting(ISOLATED_FOR, name)):
            return isolated[0], name
        if name in branches.local:
            return str(name), branches.setting(str(name), ISOLATED_FOR)
        raise
    return _branch_of(evaluation, owner), owner.id


def _recorded_target(evaluation: Evaluation, owner_id: str) -> str:
    """Gives the branch that the work was isolated from, by its record; empty if there is no such branch here."""
    branches, ledger = evaluation.checkout.branches, evaluation.ledger
    for record in ledger.readable(ledger.last(owner_id, ISOLATION)):
        name = branches.current_name(record.data_of(ISOLATION)["into"])
        if name in branches.local:
            return name
    return ""


def _target_of(workspace: Workspace, evaluation: Evaluation, branch: str, owner_id: str) -> str:
    checkout, recorded = evaluation.checkout, _recorded_target(evaluation, owner_id)
    # Work that has come back to its target goes no further, whatever else that branch has.
    if recorded == branch:
        return branch
    if isolated_from := checkout.branches.isolated_from(branch):
        return isolated_from
    if branch != checkout.tree.branch and (root := checkout_of(workspace.git, branch)):
        checkout = Workspace(root).inputs().checkout
    into = checkout.default_branch.name
    if branch == checkout.tree.branch:
        into = checkout.target_name or into
    # Another clone knows an isolated branch only by the name in its record, which a rename leaves behind.
    if recorded and recorded != into:
        raise RefusedError(f"{owner_id} was isolated from {recorded}, not {into}; choose with --into")
    return into


def locate(workspace: Workspace, evaluation: Evaluation, name: str | None, into: str) -> Request:
    branch, owner_id = _find(evaluation, name)
    if not branch:
        operation = operation_in_progress(workspace.git.layout.git_dir)
        raise RefusedError(f"this checkout is in the middle of {operation}" if operation else "HEAD is on no branch")
    return Request(branch, into or _target_of(workspace, evaluation, branch, owner_id), owner_id)
