"""Starts work. Of many claims at once, in any worktrees, exactly one wins."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gatedeck.domain.agents.claims import note_claim
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.recorded_definitions import DIRECT, direct_change
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import BLOCKED, FINISHED, SubStatus
from gatedeck.domain.model.definitions import Owner, SubMission
from gatedeck.domain.model.record_data import StartData, StoredSnapshot
from gatedeck.domain.model.records import START, Record
from gatedeck.domain.recorder import append, record_plan_snapshot, snapshot_of
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.text import is_name, shell_word
from gatedeck.domain.work import ignored_files
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.scope_rules import forbidden_lists
from gatedeck.domain.workspace import Workspace


@contextmanager
def claims_locked(workspace: Workspace) -> Iterator[Evaluation]:
    with lock_folder(workspace.git.layout.common_dir):
        yield workspace.evaluate()


def workable_context(evaluation: Evaluation, owner: Owner) -> MissionContext:
    """Refuses work that is blocked, or that its plan holds up."""
    context = valid_context(evaluation, owner)
    if damage := context.work_state(owner.id).damage:
        raise GatedeckError(str(damage.problem))
    if plan := evaluation.blocking_plan(owner):
        raise RefusedError(f"{owner.id} waits for its plan: {plan.reason}; a human runs `{plan.next}`")
    status = evaluation.owner_status(owner)
    if isinstance(status, SubStatus) and status.state == BLOCKED:
        raise RefusedError(f"{owner.id} is blocked {status.reason}")
    return context


def _starting_point(context: MissionContext, claims: Sequence[Record]) -> StoredSnapshot:
    """Today's tree, unless it holds commits that were made under an earlier claim in another worktree."""
    for then in filter(None, (claim.snapshot for claim in claims)):
        if then.head != context.tree.head and context.checkout.git.is_ancestor(then.head, "HEAD"):
            return then.stored()
    return snapshot_of(context)["snapshot"]


def _claim(evaluation: Evaluation, owner: Owner, actor: Actor, take_over: bool) -> Record:
    context = workable_context(evaluation, owner)
    work_state = context.work_state(owner.id)
    if evaluation.owner_status(owner).state in FINISHED or work_state.completed_on:
        where = f" on {work_state.completed_on}; merge that branch" if work_state.completed_on else ""
        raise RefusedError(f"{owner.id} is already done{where}")
    if (held := work_state.claim) and not take_over:
        is_the_same = held == work_state.held_here and held.holder == actor.name
        if is_the_same and actor.is_named:
            return note_claim(context.checkout.storage, held, actor)
        remedy = f"if it is abandoned, `gatedeck start {shell_word(owner.id)} --take-over`"
        remedy = f"if that is you, carry on; {remedy}" if is_the_same else remedy
        raise RefusedError(f"{owner.id} is held by {held.holder_and_branch}, since {held.age} ago; {remedy}")

    record_plan_snapshot(context, actor, starting=True)
    data: StartData = {"holder": actor.name, "checkout": context.checkout.id}
    # Only the first start is the starting point, but a worktree that has not seen it needs its own.
    if not work_state.first_start:
        data["snapshot"] = _starting_point(context, work_state.claims)
    if held:
        data["taken_from"] = held.holder
    if take_over or work_state.claims:
        data["takes_over"] = context.checkout.id
    record = append(context, START, owner.id, actor, data, supersedes=[claim.id for claim in work_state.claims])
    if not work_state.first_start:
        owners = [owner.id] if isinstance(owner, SubMission) else [owner.id, *context.subs]
        ignored_files.remember(
            context.checkout, record, *{globs for one in owners for globs in forbidden_lists(context, one)}
        )
    return note_claim(context.checkout.storage, record, actor)


def start(
    workspace: Workspace, name: str | None = None, *, actor: Actor | None = None, take_over: bool = False
) -> Record:
    """Claim a mission or sub-mission. The first start fixes the point from which its changes count."""
    with claims_locked(workspace) as evaluation:
        return _claim(evaluation, evaluation.owner(name), actor or Actor.here(workspace.git), take_over)


def start_direct(workspace: Workspace, name: str, scope: str, *, actor: Actor | None = None) -> Record:
    """Begin a small change that has no file of its own: this record defines it."""
    if not is_name(name) or not scope.strip():
        raise GatedeckError("a direct change needs a name of letters, digits, `-`, `_` and `.`, and a scope in words")
    actor = actor or Actor.here(workspace.git)
    with claims_locked(workspace) as evaluation:
        ledgers = [evaluation.ledger, *(worktree.ledger for worktree in evaluation.inputs.elsewhere)]
        if any(ledger.entries(name) for ledger in ledgers) or any(
            status.id == name for status in evaluation.board.missions
        ):
            raise RefusedError(
                f"{name} exists, and its scope cannot be changed; start it without --scope, or choose another name"
            )
        context = MissionContext(direct_change(name, scope.strip()), evaluation.inputs)
        record_plan_snapshot(context, actor, starting=True)
        data: StartData = {
            "holder": actor.name,
            "checkout": context.checkout.id,
            "scope": scope.strip(),
            "snapshot": snapshot_of(context)["snapshot"],
        }
        return note_claim(workspace.storage, append(context, START, name, actor, data, bound_to=DIRECT), actor)


def claim_next(workspace: Workspace, mission: str | None = None, *, actor: Actor | None = None) -> Record | None:
    """Start the first sub-mission that is ready, if there is one."""
    with claims_locked(workspace) as evaluation:
        ready = evaluation.ready(mission)
        if not ready:
            return None
        return _claim(evaluation, evaluation.owner(ready[0].id), actor or Actor.here(workspace.git), take_over=False)
