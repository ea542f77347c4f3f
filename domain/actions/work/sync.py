"""Publishes a change's delta specs: all of its baselines, or none."""

from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import ChangedError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.gates import specs
from gatedeck.domain.gates.sync_plan import SyncPlan, sync_plan_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.record_data import PublishedDelta, SyncData
from gatedeck.domain.model.records import SYNC
from gatedeck.domain.recorder import append
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.workspace import Workspace


def plan_sync(evaluation: Evaluation, name: str | None) -> SyncPlan:
    """Works out what `sync` would write, without writing it."""
    context = valid_context(evaluation, evaluation.owner(name))
    gate = specs.KIND.gate_of(context.mission)
    if gate is None:
        raise RefusedError(f"{context.mission.id} has no delta specs")
    if gate.id not in context.statuses:
        raise RefusedError(f"{context.mission.id} is closed")
    return sync_plan_of(gate, context)


def sync(
    workspace: Workspace,
    name: str | None = None,
    *,
    drop_scenarios: bool = False,
    actor: Actor | None = None,
    seen: str | None = None,
) -> SyncPlan:
    """Publishes the deltas. `seen` is the diff that was previewed; if the diff has changed since, it refuses."""
    with lock_folder(workspace.root):
        evaluation = evaluate_to_act(workspace, actor)
        plan = plan_sync(evaluation, name)
        if refusal := plan.refusal(drop_scenarios):
            raise RefusedError(f"nothing is published:\n{refusal}")
        if seen not in (None, plan.diff):
            raise ChangedError("the specs changed while you were reading; look at them again")
        if plan.publications:
            workspace.storage.write_all({delta.baseline: after for delta, _, after in plan.publications})
            deltas = {d.file: PublishedDelta(digest=d.digest, replaced=d.replaces) for d, _, _ in plan.publications}
            data: SyncData = {"deltas": deltas, "dropped": [fault.message for fault in plan.faults]}
            append(evaluation.context(plan.gate), SYNC, plan.gate.id, actor or Actor.here(workspace.git), data)
    return plan
