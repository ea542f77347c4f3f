"""Starts work. Of many claims at once, in any worktrees, exactly one wins."""

from collections.abc import Iterator
from contextlib import contextmanager

from gatedeck.domain.activity import work_claimed, work_started
from gatedeck.domain.agents.claims import note_claim
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.recorded_definitions import DIRECT, direct_change
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import BLOCKED, FINISHED, SubStatus
from gatedeck.domain.model.definitions import PROJECT, Owner
from gatedeck.domain.model.record_data import StartData
from gatedeck.domain.model.records import START, Record
from gatedeck.domain.recorder import append, record_plan_snapshot
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.text import is_name, shell_word
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.workspace import Workspace


@contextmanager
def _starting(workspace: Workspace, actor: Actor) -> Iterator[Evaluation]:
    with lock_folder(workspace.git.layout.common_dir):
        inputs = workspace.inputs()
        work_started(inputs, actor)
        yield workspace.evaluate(inputs)
        work_claimed(inputs)


def workable_context(evaluation: Evaluation, owner: Owner) -> MissionContext:
    """Refuses work that is blocked, or that its plan holds up."""
    context = valid_context(evaluation, owner)
    if damage := context.work_state(owner.id).damage:
        raise GatedeckError(str(damage.problem))
    if plan := evaluation.blocking_plan(owner):
        what = "the change needs approval" if context.mission.notes.is_permanent else f"{owner.id} waits for its plan"
        raise RefusedError(f"{what}: {plan.reason}; a human runs `{plan.next}`")
    status = evaluation.owner_status(owner)
    if isinstance(status, SubStatus) and status.state == BLOCKED:
        raise RefusedError(f"{owner.id} is blocked {status.reason}")
    return context


def claim_work(evaluation: Evaluation, owner: Owner, actor: Actor, take_over: bool) -> Record:
    context = workable_context(evaluation, owner)
    if context.mission.notes.is_permanent:
        raise RefusedError("no mission is open, and work without one needs no start; `gatedeck init GOAL` drafts one")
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
        raise RefusedError(f"{owner.id} is claimed by {held.holder_and_branch}, since {held.age} ago; {remedy}")

    record_plan_snapshot(context, actor, starting=True)
    data: StartData = {"holder": actor.name, "checkout": context.checkout.id}
    if held:
        data["taken_from"] = held.holder
    if take_over or work_state.claims:
        data["takes_over"] = context.checkout.id
    record = append(context, START, owner.id, actor, data, supersedes=[claim.id for claim in work_state.claims])
    return note_claim(context.checkout.storage, record, actor)


def start(
    workspace: Workspace, name: str | None = None, *, actor: Actor | None = None, take_over: bool = False
) -> Record:
    """Claims a mission or sub-mission."""
    actor = actor or Actor.here(workspace.git)
    with _starting(workspace, actor) as evaluation:
        return claim_work(evaluation, evaluation.owner(name), actor, take_over)


def start_direct(workspace: Workspace, name: str, scope: str, *, actor: Actor | None = None) -> Record:
    """Begin a small change that has no file of its own: this record defines it."""
    if not is_name(name) or not scope.strip():
        raise GatedeckError(
            "a direct change needs a name of letters, digits, `-`, `_` and `.`, and its goal in words, as --scope"
        )
    actor = actor or Actor.here(workspace.git)
    with _starting(workspace, actor) as evaluation:
        ledgers = [evaluation.ledger, *(worktree.ledger for worktree in evaluation.inputs.elsewhere)]
        taken = [PROJECT, *(status.id for status in evaluation.board.missions)]
        if name in taken or any(ledger.entries(name) for ledger in ledgers):
            raise RefusedError(
                f"{name} exists, and its goal cannot be changed; start it without --scope, or choose another name"
            )
        context = evaluation.context_for(direct_change(name, scope.strip()))
        record_plan_snapshot(context, actor, starting=True)
        data: StartData = {
            "holder": actor.name,
            "checkout": context.checkout.id,
            "scope": scope.strip(),
        }
        return note_claim(workspace.storage, append(context, START, name, actor, data, bound_to=DIRECT), actor)


def claim_next(workspace: Workspace, mission: str | None = None, *, actor: Actor | None = None) -> Record | None:
    """Start the first sub-mission that is ready, if there is one."""
    actor = actor or Actor.here(workspace.git)
    with _starting(workspace, actor) as evaluation:
        ready = evaluation.ready(mission)
        if not ready:
            return None
        return claim_work(evaluation, evaluation.owner(ready[0].id), actor, take_over=False)
