"""Evidence and human decisions. `seen` is the binding that was on screen: a decision covers only that."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from math import isfinite
from typing import Any

from .. import ignored
from ..actor import RELAY, Actor, agent_variable, user_name
from ..board import CLOSED, ERROR, HUMAN, UNCONFIRMED, GateStatus
from ..errors import ChangedError, GatedeckError, RefusedError
from ..evaluation import Evaluation
from ..gates import metric, plan
from ..gates.risk import accepted_risks, dated_binding, risk_bindings
from ..model import Gate, Target
from ..records import APPROVAL, EVIDENCE, REJECTION, RISK, WITHDRAWAL, Record, standing
from ..scene import Scene
from ..words import one_line, shell_word
from ..workspace import Workspace
from .assets import read_assets
from .recording import append, append_result, note_goalposts, plan_data, reopen, sound_scene


def decided_gate(evaluation: Evaluation, name: str | None) -> Gate:
    """What `approve` or `reject` of this name is about: a mission's plan, or one gate."""
    target: Target = evaluation.owner(None) if name is None else evaluation.find_all(name)[-1]
    gate = target if isinstance(target, Gate) else evaluation.scene(target).mission.plan_gate
    assert gate is not None
    if evaluation.scene(target).mission.id and evaluation.mission_status(target).state == CLOSED:
        raise RefusedError(f"{target.id} is closed")
    return gate


def shown_binding(evaluation: Evaluation, gate: Gate) -> str:
    """What to pass as `seen`, after showing this gate to a human."""
    if gate.kind == "plan":
        return plan.plan_binding(evaluation.scene(gate))
    return next(iter(evaluation.status(gate).bindings), "")


def _may_relay(scene: Scene) -> bool:
    """An agent cannot grant itself this: the option must be in the plan that was approved or begun with."""
    gate = scene.mission.plan_gate
    if gate is None or not scene.mission.relay_decisions:
        return False
    return all(
        "relay_decisions" in record.data["terms"].get(scene.mission.id, {}) for record in plan.baselines(gate, scene)
    )


def as_human(scene: Scene, actor: Actor, command: str) -> Actor:
    """The actor to put on a human decision. Refuses an agent, unless the mission lets it relay one."""
    if actor.is_human:
        return actor._replace(decides=True)
    if _may_relay(scene):
        return actor._replace(name=user_name(scene.facts.git), channel=RELAY, decides=True)
    raise RefusedError(
        f"only a human can decide this, and this shell is an agent's ({agent_variable() or actor.agent} is set). "
        f"Ask your human to run `gatedeck {command}` in a terminal, without --confirm, and answer its prompt; "
        "or to decide in the dashboard, `gatedeck`"
    )


def _prepare(evaluation: Evaluation, gate: Gate, seen: str | None) -> Scene:
    scene = sound_scene(evaluation, gate)
    status = scene.statuses.get(gate.id)
    if status and status.state == ERROR:
        raise RefusedError(f"{gate.id} cannot be judged: {status.reason}")
    if seen is not None and seen != shown_binding(evaluation, gate):
        raise ChangedError(f"{gate.id} changed while you were deciding; look at it again")
    return scene


def _required(text: str, what: str) -> str:
    if not text.strip():
        raise GatedeckError(f"{what} must not be empty")
    return text.strip()


def _decide_plan(scene: Scene, gate: Gate, kind: str, reason: str, actor: Actor, time: str = "") -> Record:
    if (lacks := scene.mission.notes.get("lacks")) and kind == APPROVAL:
        raise RefusedError(f"{scene.mission.id} cannot be approved without {' and '.join(lacks)}")
    bound = plan.plan_binding(scene)
    seen = [entry.id for entry in scene.ledger.entries(gate.id, APPROVAL, REJECTION, bound_to=(bound,))]
    amended = plan.amendments(gate, scene) if plan.baselines(gate, scene) else []
    data = {"reason": reason, "amended": [change.summary(scene.mission.id) for change in amended]}
    record = append(scene, kind, gate.id, actor, data | plan_data(scene), bound_to=bound, supersedes=seen, time=time)
    ignored.remember(scene.facts, record, *{owner.forbidden_paths for owner in scene.mission.owners})
    return record


def _decide_everywhere(workspace: Workspace, scene: Scene, gate: Gate, kind: str, reason: str, actor: Actor) -> Record:
    """Also in each worktree that has the very same plan. Each gets a record of its own, so their branches merge."""
    record = _decide_plan(scene, gate, kind, reason, actor)
    for worktree in () if workspace.is_audited else scene.elsewhere:
        # A worktree may be gone, or on a branch without this mission.
        with suppress(GatedeckError, OSError):
            there = Workspace(worktree.storage.root).evaluate()
            theirs = there.scene(there.owner(gate.owner))
            if plan.plan_binding(theirs) == record.binding and there.mission_status(theirs.mission).state != CLOSED:
                _decide_plan(theirs, gate, kind, reason, actor, record.time)
    return record


def approve(
    workspace: Workspace,
    name: str | None = None,
    *,
    reason: str = "",
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Approve a mission's plan, or pass a gate that a human judges."""
    evaluation = workspace.evaluate()
    gate = decided_gate(evaluation, name)
    scene = _prepare(evaluation, gate, seen)
    actor = as_human(scene, actor or Actor.here(workspace.git), f"approve {shell_word(name or gate.owner)}")
    if gate.kind == "plan":
        return _decide_everywhere(workspace, scene, gate, APPROVAL, reason.strip(), actor)
    if gate.kind == "removal" or evaluation.status(gate).is_escalated:
        what = "its removal" if gate.kind == "removal" else "another review"
        data, bound = {"reason": reason.strip(), "amended": [what]}, evaluation.status(gate).bindings[0]
        return append(scene, APPROVAL, gate.id, actor, data, bound_to=bound)
    if gate.kind != "judgment":
        raise RefusedError(f"{gate.id} is a {gate.kind} gate, which no approval can pass; a human can `accept-risk`")
    return answer(scene, evaluation.status(gate), actor, {"passed": True, "text": reason.strip() or "approved"})


def reject(
    workspace: Workspace, name: str | None = None, *, reason: str, actor: Actor | None = None, seen: str | None = None
) -> Record:
    """Reject a mission's plan, fail a judgment, or withdraw an accepted risk."""
    reason = _required(reason, "the reason")
    evaluation = workspace.evaluate()
    gate = decided_gate(evaluation, name)
    scene = _prepare(evaluation, gate, seen)
    actor = as_human(scene, actor or Actor.here(workspace.git), f"reject {shell_word(name or gate.owner)}")
    if gate.kind == "plan":
        return _decide_everywhere(workspace, scene, gate, REJECTION, reason, actor)
    status = evaluation.status(gate)
    if gate.kind == "judgment":
        return answer(scene, status, actor, {"passed": False, "text": reason})
    if withdrawal := _withdraw_risks(scene, status, actor, reason):
        return withdrawal
    raise RefusedError(f"{gate.id} is a {gate.kind} gate with no accepted risk, so there is nothing to reject")


def _withdraw_risks(scene: Scene, status: GateStatus, actor: Actor, reason: str) -> Record | None:
    risks = accepted_risks(status, scene)
    completion = scene.progress(status.gate.owner).completion if scene.mission.id else None
    sealed = status.record if completion and status.id in completion.data["risks"] else None
    if sealed:
        risks = standing(scene.ledger.records(status.id, RISK, WITHDRAWAL))
    withdrawals = [
        append(scene, WITHDRAWAL, status.id, actor, {"reason": reason}, bound_to=risk.binding, supersedes=[risk.id])
        for risk in risks
        if risk.kind == RISK
    ]
    if withdrawals:
        reopen(scene, status.gate, actor)
    return withdrawals[-1] if withdrawals else None


def accept_risk(
    workspace: Workspace,
    name: str,
    *,
    reason: str,
    until: date | None = None,
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Go on despite an unmet gate: for today's content, or for any content through the day `until`."""
    reason = _required(reason, "the reason")
    evaluation = workspace.evaluate()
    gate = evaluation.gate(name)
    scene, status = _prepare(evaluation, gate, seen), evaluation.status(gate)
    actor = as_human(scene, actor or Actor.here(workspace.git), f"accept-risk {shell_word(gate.id)}")
    if not status.can_be_risked:
        raise RefusedError(
            f"{gate.id} has no risk to accept: {status.reason}" + (f"; next: {status.next}" if status.next else "")
        )
    if until and until.isoformat() < scene.facts.today:
        raise GatedeckError(f"{until} is in the past")
    note_goalposts(scene, actor)
    data = {"reason": reason, "until": until and until.isoformat(), "state": status.state, "over": status.reason}
    bound = dated_binding(gate) if until else risk_bindings(status, scene)[0]
    return append(scene, RISK, gate.id, actor, data | {"changed": status.changed}, bound_to=bound)


def answer(
    scene: Scene,
    status: GateStatus,
    actor: Actor,
    data: dict[str, Any],
    assets: Sequence[str] = (),
    kind: str = EVIDENCE,
) -> Record:
    gate = status.gate
    by_human = actor.is_human or actor.channel == RELAY
    for earlier in standing(scene.ledger.records(gate.id, kind, bound_to=status.bindings)):
        if earlier.failed and earlier.data.get("by_human") and not by_human:
            said = one_line(earlier.data["text"])
            raise RefusedError(
                f"{earlier.who} failed {gate.id} on this very content ({said}); change the work, or ask them"
            )
    required = gate.spec.get("assets", ()) if data["passed"] and "adopted" not in data else ()
    stored = [asset.store(scene.facts.storage) for asset in read_assets(assets, required)]
    note_goalposts(scene, actor)
    record = append_result(scene, kind, status, actor, data | {"assets": stored, "by_human": by_human})
    if record.failed and by_human:
        _withdraw_risks(scene, status, actor, data["text"])
    return record


def is_for_a_human(gate: Gate, adopt: bool) -> bool:
    return adopt or gate.spec.get("judge") == HUMAN


def give_evidence(
    workspace: Workspace,
    name: str,
    *,
    text: str = "",
    assets: Sequence[str] = (),
    fail: bool = False,
    adopt: bool = False,
    value: float | None = None,
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Answer a judgment, report a value that nothing measures, or adopt another tool's verdict."""
    evaluation = workspace.evaluate()
    gate = evaluation.gate(name)
    scene, status = _prepare(evaluation, gate, seen), evaluation.status(gate)
    if "run" in gate.spec:
        raise RefusedError(f"only a run passes {gate.id}: gatedeck run {shell_word(gate.id)}")
    if not status.takes_evidence:
        raise RefusedError(f"{gate.id} is a {gate.kind} gate, which takes no evidence: {status.reason}")
    actor = actor or Actor.here(workspace.git)
    if is_for_a_human(gate, adopt) or "builtin" in gate.spec:
        actor = as_human(scene, actor, f"evidence {shell_word(gate.id)} {'--adopt' if adopt else '--text ...'}")

    data: dict[str, Any] = {"passed": not fail, "text": text.strip()}
    if adopt:
        if status.state != UNCONFIRMED or gate.foreign is None or fail:
            raise RefusedError(f"{gate.id} has no other tool's pass to adopt")
        data |= {"adopted": gate.foreign.file, "text": data["text"] or f"adopted from {gate.foreign.tool}"}
        value = gate.foreign.value
    if gate.kind == "metric":
        if value is None or not isfinite(value):
            raise GatedeckError(f"{gate.id} is a metric; report its number with --value")
        ok, reading = metric.reading(gate, scene, value)
        data |= {"passed": ok is not False and not fail, "value": value, "reading": reading}
    elif value is not None:
        raise GatedeckError(f"{gate.id} is a judgment, which takes --text and no --value")
    elif gate.kind == "extension" and not fail:
        from .extending import submit_to_extension

        read_assets(assets, ())
        submit_to_extension(workspace, scene, status, actor, data["text"], assets)
    else:
        _required(data["text"], "the evidence's text")
    return answer(scene, status, actor, data, assets)
