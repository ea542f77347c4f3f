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
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.pending_merge import PendingRecord
from gatedeck.domain.model.record_data import PlanData, ReopeningData, ResultData, WithSnapshot
from gatedeck.domain.model.records import (
    APPROVAL,
    COMPLETION,
    DASHBOARD,
    PLAN_SNAPSHOT,
    REOPENING,
    RUN,
    WITHDRAWAL,
    Record,
    RecordKind,
    Snapshot,
    encode_record,
)
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding
from gatedeck.domain.work.terms import current_terms, plan_binding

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
    is_local: bool = False,
) -> Record:
    """Writes a record to the ledger. With `is_local`, the record stays out of git."""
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
        text = signed_text(fields)
        can_prompt = actor.channel != DASHBOARD
        fields["data"]["signature"] = sign(
            text, context.reviewers, context.checkout.git, actor.key, can_prompt=can_prompt
        )
    record, content = encode_record(fields)
    if pending := context.inputs.pending_merge:
        pending.records.append(PendingRecord(record, content, is_local))
        return record
    storage = context.checkout.storage
    if is_local or kind in (RUN, WITHDRAWAL) or record.failed:
        storage.write(f"{JOURNAL}/{record.file_name}", content)
    if not is_local:
        storage.write(f"{LEDGER}/{record.file_name}", content)
        backups.keep(context.checkout, [record.file_name])
    return record


def snapshot_of(context: MissionContext, scope: Scope) -> WithSnapshot:
    """Gives the uncommitted files of a scope, by which a later evaluation can tell what has changed since."""
    head, dirty = context.tree.snapshot(scope)
    dirty = {path: pair for path, pair in dirty.items() if path not in context.inputs.excused_untracked}
    if len(dirty) > _MOST_DIRTY_PATHS:
        return {}
    keep_uncommitted(context.checkout, dirty)
    return {"snapshot": Snapshot(head, dirty).stored()}


def append_result(context: MissionContext, kind: RecordKind[R], status: GateStatus, actor: Actor, data: R) -> Record:
    """Records a result for the current files, which supersedes the earlier ones for them.

    A failure reopens finished work.
    """
    gate = status.gate
    seen = [entry.id for entry in context.ledger.entries(gate.id, *{str(RUN), str(kind)}, bound_to=status.bindings)]
    data["definition"] = gate.digest[:16]
    if snapshot := snapshot_of(context, context.scope(gate)).get("snapshot"):
        data["snapshot"] = snapshot
    is_local = gate.notes.is_project_check and kind == RUN
    record = append(
        context, kind, gate.id, actor, data, bound_to=status.bindings[0], supersedes=seen, is_local=is_local
    )
    if record.failed and not gate.notes.is_project_check and not accepted_risks(status, context):
        reopen(context, gate, actor)
    return record


def reopen(context: MissionContext, gate: Gate, actor: Actor) -> None:
    for owner_id in dict.fromkeys((gate.owner, context.mission.id)):
        if context.mission.id and context.work_state(owner_id).done:
            completions = [entry.id for entry in context.ledger.entries(owner_id, COMPLETION)]
            append(context, REOPENING, owner_id, actor, ReopeningData(gate=gate.id), supersedes=completions)


def plan_data(context: MissionContext) -> PlanData:
    mission = context.mission
    if mission.protected_paths:
        # A later diff of the plan shows these files as they are now.
        keep_uncommitted(context.checkout, context.tree.files(context.checkout.scope(mission.protected_paths)))
    return {"file": mission.file, "terms": current_terms(context)}


def record_plan_snapshot(context: MissionContext, actor: Actor, *, starting: bool = False) -> Record | None:
    """Keeps the plan as it stands when work starts, and again when it grows, so that a weakening shows."""
    backups.keep(context.checkout, context.checkout.storage.names(LEDGER))
    gate = context.mission.plan_gate
    if gate is None or context.mission.notes.is_permanent or context.checkout.base_branch:
        return None
    status = context.statuses.get(gate.id)
    if (status and not status.met()) or context.valid_decisions(gate.id, APPROVAL):
        return None
    known = plan.recorded_plans(gate, context)
    if not (known or starting) or not all(plan.has_grown(record, context) for record in known):
        return None
    older = [record.id for record in known]
    return append(
        context, PLAN_SNAPSHOT, gate.id, actor, plan_data(context), bound_to=plan_binding(context), supersedes=older
    )
