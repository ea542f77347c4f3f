"""Appends to the ledger. Every record that gatedeck makes goes through `append`."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from gatedeck.domain.gates import plan
from gatedeck.domain.gates.accepted_risk import accepted_risks
from gatedeck.domain.git.diff import keep_uncommitted
from gatedeck.domain.ledger import backups
from gatedeck.domain.ledger.actor import DASHBOARD, Actor
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.ledger.signatures import sign, signed_text
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import APPROVAL, COMPLETION, GOALPOSTS, REOPENING, RUN, WITHDRAWAL, Record, seal
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.system.storage import LEDGER
from gatedeck.domain.work.context import Scene, binding

# Past this, a result keeps only its fingerprint, and cannot list what changed once it is stale.
_MOST_DIRTY_PATHS = 1000


def append(
    scene: Scene,
    kind: str,
    subject: str,
    actor: Actor,
    data: Mapping[str, Any],
    *,
    bound_to: str = "",
    supersedes: Iterable[str] = (),
    time: str = "",
) -> Record:
    fields: dict[str, Any] = {
        "kind": kind,
        "subject": subject,
        "binding": bound_to or binding(subject),
        "sequence": scene.ledger.last_sequence(subject) + 1,
        "time": time or datetime.now(UTC).isoformat(timespec="microseconds"),
        "actor": actor.as_json(),
        "supersedes": sorted(supersedes),
        "data": {"branch": scene.tree.branch, "commit": scene.tree.head, **data},
    }
    if actor.decides and scene.panel.keys and kind not in (GOALPOSTS, REOPENING):
        text, can_prompt = signed_text(fields), actor.channel != DASHBOARD
        fields["data"]["signature"] = sign(text, scene.panel, scene.facts.git, actor.key, can_prompt=can_prompt)
    record, content = seal(fields)
    storage = scene.facts.storage
    if kind in (RUN, WITHDRAWAL) or record.failed:
        storage.write(f"{JOURNAL}/{record.file_name}", content)
    storage.write(f"{LEDGER}/{record.file_name}", content)
    backups.keep(scene.facts, [record.file_name])
    return record


def snapshot_of(scene: Scene, scope: Scope | None = None) -> dict[str, Any]:
    snapshot = scene.tree.snapshot(scope)
    if scope is not None and len(snapshot.dirty) > _MOST_DIRTY_PATHS:
        return {}
    keep_uncommitted(scene.facts, snapshot.dirty)
    return {"snapshot": snapshot._asdict()}


def append_result(scene: Scene, kind: str, status: GateStatus, actor: Actor, data: Mapping[str, Any]) -> Record:
    """A result for today's content, which supersedes those seen for it. A failure reopens finished work."""
    gate = status.gate
    seen = [entry.id for entry in scene.ledger.entries(gate.id, *{RUN, kind}, bound_to=status.bindings)]
    data = {**data, "definition": gate.digest[:16], **snapshot_of(scene, scene.scope(gate))}
    if "manifest" in gate.notes:
        data["manifest"] = gate.file
    record = append(scene, kind, gate.id, actor, data, bound_to=status.bindings[0], supersedes=seen)
    if record.failed and not accepted_risks(status, scene):
        reopen(scene, gate, actor)
    return record


def reopen(scene: Scene, gate: Gate, actor: Actor) -> None:
    for owner_id in dict.fromkeys((gate.owner, scene.mission.id)):
        if scene.mission.id and scene.progress(owner_id).done:
            completions = [entry.id for entry in scene.ledger.entries(owner_id, COMPLETION)]
            append(scene, REOPENING, owner_id, actor, {"gate": gate.id}, supersedes=completions)


def plan_data(scene: Scene, scope: Scope | None = None) -> dict[str, Any]:
    return {"file": scene.mission.file, "terms": plan.current_terms(scene), **snapshot_of(scene, scope)}


def note_goalposts(scene: Scene, actor: Actor, *, starting: bool = False) -> Record | None:
    """Keep the plan as it stands when work starts, and again when it grows, so that a weakening shows."""
    backups.keep(scene.facts, scene.facts.storage.names(LEDGER))
    gate = scene.mission.plan_gate
    status = gate and scene.statuses.get(gate.id)
    if gate is None or (status and not status.met()) or scene.facts.audit or scene.counted(gate.id, APPROVAL):
        return None
    known = plan.baselines(gate, scene)
    if not (all(plan.has_grown(record, scene) for record in known) and (known or starting)):
        return None
    data, older = plan_data(scene, Scope(scene.mission.protected_paths)), [record.id for record in known]
    return append(scene, GOALPOSTS, gate.id, actor, data, bound_to=plan.plan_binding(scene), supersedes=older)
