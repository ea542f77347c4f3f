"""Appends to the ledger. Every record that gatedeck makes goes through `append`."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from gatedeck.domain.gates import plan
from gatedeck.domain.gates.accepted_risk import accepted_risks
from gatedeck.domain.git.diff import keep_uncommitted
from gatedeck.domain.ledger import backups
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.ledger.signatures import sign, signed_text
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.channels import DASHBOARD
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.record_data import PlanData, ReopeningData, ResultData, WithSnapshot
from gatedeck.domain.model.records import (
    APPROVAL,
    COMPLETION,
    PLAN_SNAPSHOT,
    REOPENING,
    RUN,
    WITHDRAWAL,
    Record,
    RecordKind,
    encode_record,
)
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.work.context import MissionContext, binding

# Past this, a result keeps only its fingerprint, and cannot list what changed once it is stale.
_MOST_DIRTY_PATHS = 1000
D = TypeVar("D", bound=Mapping[str, object])
R = TypeVar("R", bound=ResultData)


def append(
    context: MissionContext,
    kind: RecordKind[D],
    subject: str,
    actor: Actor,
    data: D,
    *,
    bound_to: str = "",
    supersedes: Iterable[str] = (),
    time: str = "",
) -> Record:
    fields: dict[str, Any] = {
        "kind": kind,
        "subject": subject,
        "binding": bound_to or binding(subject),
        "sequence": context.ledger.last_sequence(subject) + 1,
        "time": time or datetime.now(UTC).isoformat(timespec="microseconds"),
        "actor": actor.as_json(),
        "supersedes": sorted(supersedes),
        "data": {"branch": context.tree.branch, "commit": context.tree.head, **data},
    }
    if actor.decides and context.reviewers.keys and kind not in (PLAN_SNAPSHOT, REOPENING):
        text, can_prompt = signed_text(fields), actor.channel != DASHBOARD
        fields["data"]["signature"] = sign(
            text, context.reviewers, context.checkout.git, actor.key, can_prompt=can_prompt
        )
    record, content = encode_record(fields)
    storage = context.checkout.storage
    if kind in (RUN, WITHDRAWAL) or record.failed:
        storage.write(f"{JOURNAL}/{record.file_name}", content)
    storage.write(f"{LEDGER}/{record.file_name}", content)
    backups.keep(context.checkout, [record.file_name])
    return record


def snapshot_of(context: MissionContext, scope: Scope | None = None) -> WithSnapshot:
    snapshot = context.tree.snapshot(scope)
    if scope is not None and len(snapshot.dirty) > _MOST_DIRTY_PATHS:
        return {}
    keep_uncommitted(context.checkout, snapshot.dirty)
    return {"snapshot": snapshot.stored()}


def append_result(context: MissionContext, kind: RecordKind[R], status: GateStatus, actor: Actor, data: R) -> Record:
    """A result for today's content, which supersedes those seen for it. A failure reopens finished work."""
    gate = status.gate
    seen = [entry.id for entry in context.ledger.entries(gate.id, *{str(RUN), str(kind)}, bound_to=status.bindings)]
    data["definition"] = gate.digest[:16]
    if snapshot := snapshot_of(context, context.scope(gate)).get("snapshot"):
        data["snapshot"] = snapshot
    if gate.notes.is_folder_gate:
        data["manifest"] = gate.file
    record = append(context, kind, gate.id, actor, data, bound_to=status.bindings[0], supersedes=seen)
    if record.failed and not accepted_risks(status, context):
        reopen(context, gate, actor)
    return record


def reopen(context: MissionContext, gate: Gate, actor: Actor) -> None:
    for owner_id in dict.fromkeys((gate.owner, context.mission.id)):
        if context.mission.id and context.work_state(owner_id).done:
            completions = [entry.id for entry in context.ledger.entries(owner_id, COMPLETION)]
            append(context, REOPENING, owner_id, actor, ReopeningData(gate=gate.id), supersedes=completions)


def plan_data(context: MissionContext, scope: Scope | None = None) -> PlanData:
    return {"file": context.mission.file, "terms": plan.current_terms(context), **snapshot_of(context, scope)}


def record_plan_snapshot(context: MissionContext, actor: Actor, *, starting: bool = False) -> Record | None:
    """Keep the plan as it stands when work starts, and again when it grows, so that a weakening shows."""
    backups.keep(context.checkout, context.checkout.storage.names(LEDGER))
    gate = context.mission.plan_gate
    status = gate and context.statuses.get(gate.id)
    if (
        gate is None
        or (status and not status.met())
        or context.checkout.base_branch
        or context.valid_decisions(gate.id, APPROVAL)
    ):
        return None
    known = plan.baselines(gate, context)
    if not (all(plan.has_grown(record, context) for record in known) and (known or starting)):
        return None
    data, older = (
        plan_data(context, context.checkout.scope(context.mission.protected_paths)),
        [record.id for record in known],
    )
    return append(context, PLAN_SNAPSHOT, gate.id, actor, data, bound_to=plan.plan_binding(context), supersedes=older)
