"""Checks and records evidence and human decisions.

Throughout, `seen` is the binding that was on screen. A decision covers only that content.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from gatedeck.domain.agents.wake import wake_everywhere
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.gates import plan
from gatedeck.domain.gates.accepted_risk import accepted_risks
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.git.diff import edit_digests, keep_uncommitted
from gatedeck.domain.ledger.actor import Actor, agent_variable, user_name
from gatedeck.domain.ledger.assets import read_assets
from gatedeck.domain.model.board import CLOSED, ERROR, GateStatus
from gatedeck.domain.model.definitions import Gate, Target
from gatedeck.domain.model.record_data import DecisionData, VerdictData, WithdrawalData
from gatedeck.domain.model.records import (
    APPROVAL,
    REJECTION,
    RELAY,
    RISK,
    WITHDRAWAL,
    Record,
    RecordKind,
    unsuperseded,
)
from gatedeck.domain.recorder import append, append_result, plan_data, record_plan_snapshot, reopen
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.terms import plan_binding
from gatedeck.domain.workspace import Workspace

V = TypeVar("V", bound=VerdictData)
P = ParamSpec("P")


def wakes_agents(action: Callable[P, Record]) -> Callable[P, Record]:
    """Makes a decision wake the agents that have stopped, and to which it is news."""

    @wraps(action)
    def decide_and_wake(*arguments: P.args, **options: P.kwargs) -> Record:
        record = action(*arguments, **options)
        wake_everywhere(cast(Workspace, arguments[0] if arguments else options["workspace"]))
        return record

    return decide_and_wake


def decided_gate(evaluation: Evaluation, name: str | None) -> Gate:
    """Finds the gate that `approve` or `reject` means by this name: a mission's plan, or the gate itself."""
    target: Target = evaluation.owner(None) if name is None else evaluation.find_all(name)[-1]
    gate = target if isinstance(target, Gate) else evaluation.context(target).mission.plan_gate
    assert gate is not None
    is_closed = evaluation.context(target).mission.id and evaluation.mission_status(target).state == CLOSED
    if is_closed and not gate.notes.is_project_check:
        raise RefusedError(f"{target.id} is closed")
    return gate


def shown_binding(evaluation: Evaluation, gate: Gate) -> str:
    """Gives the value to pass as `seen` after showing this gate to a human."""
    return kind_of(gate).decision_binding(gate, evaluation.context(gate))


def _may_relay(context: MissionContext) -> bool:
    """Tells whether an agent may relay a human's decision.

    The option must be in the plan that was approved or that work began with, so an agent cannot grant it to itself.
    """
    gate = context.mission.plan_gate
    if gate is None or not context.mission.relay_decisions:
        return False
    return all(
        "relay_decisions" in record.terms.get(context.mission.id, {}) for record in plan.recorded_plans(gate, context)
    )


def as_human(context: MissionContext, actor: Actor, command: str) -> Actor:
    """Gives the actor to record for a human decision. It refuses an agent, unless the mission lets it relay one."""
    if actor.is_human:
        return actor._replace(decides=True)
    if _may_relay(context):
        return actor._replace(name=user_name(context.checkout.git), channel=RELAY, decides=True)
    raise RefusedError(
        f"only a human can decide this, and this shell is an agent's ({agent_variable() or actor.agent} is set). "
        f"Ask your human to run `gatedeck {command}` in a terminal, without --confirm, and answer its prompt; "
        "or to decide in the dashboard, `gatedeck`"
    )


def prepare_decision(evaluation: Evaluation, gate: Gate, seen: str | None) -> MissionContext:
    context = valid_context(evaluation, gate)
    status = context.statuses.get(gate.id)
    if status and status.state == ERROR:
        raise RefusedError(f"{gate.id} cannot be judged: {status.reason}")
    if seen is not None and seen != shown_binding(evaluation, gate):
        raise ChangedError(f"{gate.id} changed while you were deciding; look at it again")
    return context


def required_text(text: str, what: str) -> str:
    if not text.strip():
        raise GatedeckError(f"{what} must not be empty")
    return text.strip()


def _decide_plan_here(
    context: MissionContext, gate: Gate, kind: RecordKind[DecisionData], reason: str, actor: Actor, time: str = ""
) -> Record:
    missing = context.mission.notes.missing_documents
    if missing and kind == APPROVAL:
        raise RefusedError(f"{context.mission.id} cannot be approved without {' and '.join(missing)}")
    bound = plan_binding(context)
    seen = [entry.id for entry in context.ledger.entries(gate.id, APPROVAL, REJECTION, bound_to=(bound,))]
    amended = plan.amendments(gate, context)
    data = DecisionData(reason=reason, amended=[change.summary(context.mission.id) for change in amended])
    plan_keys = plan_data(context)
    data["file"], data["terms"] = plan_keys["file"], plan_keys["terms"]
    if kind == APPROVAL:
        data["after"] = [entry.id for entry in context.ledger.entries(gate.id, APPROVAL)]
        if protected := plan.protected_changes(context):
            keep_uncommitted(context.checkout, protected)
            data["changes"], data["patches"] = protected, edit_digests(context.checkout, protected)
        if not context.checkout.target.is_checked_out:
            data["replaces"] = plan.replaced_terms(context)
    return append(context, kind, gate.id, actor, data, bound_to=bound, supersedes=seen, time=time)


def decide_plan(
    workspace: Workspace, context: MissionContext, gate: Gate, kind: RecordKind[DecisionData], reason: str, actor: Actor
) -> Record:
    """Records a decision on the plan, here and in each worktree that has exactly the same plan.

    Each worktree gets a record of its own, so that their branches merge.
    """
    record = _decide_plan_here(context, gate, kind, reason, actor)
    if workspace.is_verifying:
        return record
    for worktree in context.elsewhere:
        # A worktree may be gone, or on a branch without this mission.
        with suppress(GatedeckError, OSError):
            there = Workspace(worktree.storage.root).evaluate()
            theirs = there.context(there.owner(gate.owner))
            if plan_binding(theirs) == record.binding and there.mission_status(theirs.mission).state != CLOSED:
                _decide_plan_here(theirs, gate, kind, reason, actor, record.time)
    return record


def record_decision(
    context: MissionContext, record_kind: RecordKind[DecisionData], status: GateStatus, actor: Actor, reason: str
) -> Record:
    """Records a human's yes or no on a gate that is no plan."""
    kind = kind_of(status.gate)
    data, bound = kind.decision_data(status, context, reason), kind.decision_binding(status.gate, context)
    return append(context, record_kind, status.id, actor, data, bound_to=bound)


def withdraw_risks(context: MissionContext, status: GateStatus, actor: Actor, reason: str) -> Record | None:
    risks = accepted_risks(status, context)
    completion = None
    if context.mission.id:
        completion = context.work_state(status.gate.owner).completion
    # A risk that was fixed at completion may be bound to earlier content, so every open one is withdrawn.
    if completion and status.id in completion.risks and status.record:
        risks = unsuperseded(context.ledger.records(status.id, RISK, WITHDRAWAL))
    withdrawals = [
        append(
            context,
            WITHDRAWAL,
            status.id,
            actor,
            WithdrawalData(reason=reason),
            bound_to=risk.binding,
            supersedes=[risk.id],
        )
        for risk in risks
        if risk.kind == RISK
    ]
    if not withdrawals:
        return None
    reopen(context, status.gate, actor)
    return withdrawals[-1]


def record_verdict(
    context: MissionContext, kind: RecordKind[V], status: GateStatus, actor: Actor, data: V, assets: Sequence[str] = ()
) -> Record:
    gate = status.gate
    by_human = actor.is_human or actor.channel == RELAY
    for earlier in unsuperseded(context.ledger.records(gate.id, kind, bound_to=status.bindings)):
        if earlier.failed and earlier.by_human and not by_human:
            said = one_line(earlier.comment)
            raise RefusedError(
                f"{earlier.who} failed {gate.id} on this very content ({said}); change the work, or ask them"
            )
    required = ()
    if data["passed"] and "adopted" not in data:
        required = gate.spec.get("assets", ())
    stored = [asset.store(context.checkout.storage) for asset in read_assets(assets, required)]
    record_plan_snapshot(context, actor)
    data["assets"] = stored
    data["by_human"] = by_human
    if "base" not in data and (changes := kind_of(gate).judged_changes(gate, context)):
        data["changes"], data["patches"] = changes, edit_digests(context.checkout, changes)
    record = append_result(context, kind, status, actor, data)
    if record.failed and by_human:
        withdraw_risks(context, status, actor, data["text"])
    return record


def require_human(workspace: Workspace, actor: Actor | None, what: str) -> Actor:
    actor = actor or Actor.here(workspace.git)
    if not actor.is_human:
        raise RefusedError(f"only a human can {what}, and this shell is an agent's; they can do it in the dashboard")
    return actor
