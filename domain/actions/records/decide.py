"""Writes decision records. Anybody may draft and edit one; only a human accepts, supersedes or deprecates it."""

from gatedeck.domain.actions.decide.common import as_human
from gatedeck.domain.errors import ChangedError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates import plan
from gatedeck.domain.history.decisions import find_decision, meaning_of, with_fields, write_draft
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.paths import DECISIONS, LEDGER
from gatedeck.domain.model.record_data import RulingData, StampData
from gatedeck.domain.model.records import RULING, STAMP, Record
from gatedeck.domain.model.views import Decision
from gatedeck.domain.recorder import append
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.workspace import Workspace

DECISION_ACTIVE = "Active"
DECISION_SUPERSEDED = "Superseded"
DECISION_DEPRECATED = "Deprecated"


def decision_context(evaluation: Evaluation, gate: Gate) -> str:
    """Gives the context for a decision about a gate: its state, its accepted risk, or what changed in the plan."""
    status: GateStatus = evaluation.status(gate)
    context = evaluation.context(gate)
    text = f"The gate {gate.id} is {status.state}: {status.reason}."
    if gate == context.mission.plan_gate and status.changed:
        changes = ", ".join(change.summary(gate.owner) for change in plan.amendments(gate, context))
        text += f" The plan's changes: {changes}."
    return text


def decide(
    workspace: Workspace,
    title: str,
    *,
    context: str = "",
    decision: str = "",
    rationale: str = "",
    gate: str | None = None,
    actor: Actor | None = None,
) -> Decision:
    """Writes the next MDR as a draft. If a `gate` is named, its state goes in the context."""
    evaluation = workspace.evaluate()
    missions = [status.mission for status in evaluation.board.missions]
    if gate:
        about = evaluation.gate(gate)
        context = f"{decision_context(evaluation, about)}\n\n{context}"
        missions = [evaluation.context(about).mission]
    sections = {
        "Context": context or "[What makes this decision necessary?]",
        "Decision": decision or "[What is decided?]",
        "Rationale": rationale or "[Why this way?]",
        "Consequences": "[What becomes easier, and what harder?]",
        "Alternatives Considered": "[What else was weighed, and why did it lose?]",
    }
    actor = actor or Actor.here(workspace.git)
    version = missions[0].version if len(missions) == 1 else ""
    draft = write_draft(workspace.storage, title, actor.name, version, sections)
    append(evaluation.workspace_context, STAMP, DECISIONS, actor, StampData(of=draft.file))
    return draft


def _unchanged(workspace: Workspace, name: str, seen: str | None) -> Decision:
    found = find_decision(workspace.storage, name)
    if seen not in (None, found.text):
        raise ChangedError(f"{found.id} was edited meanwhile; look at it again")
    return found


def edit_draft(workspace: Workspace, name: str, text: str, *, seen: str | None = None) -> Decision:
    """Replaces the text of a draft. `seen` is the text that the edit began from."""
    with lock_folder(workspace.root):
        draft = _unchanged(workspace, name, seen)
        if not draft.is_draft:
            raise RefusedError(f"{draft.id} is {draft.status}; supersede it with a new one")
        newline = "\r\n" if b"\r\n" in workspace.storage.read(draft.file) else "\n"
        workspace.storage.write(draft.file, text.replace("\r\n", "\n").replace("\n", newline).encode(errors="replace"))
    return find_decision(workspace.storage, draft.file)


def rule_on(
    workspace: Workspace,
    name: str,
    status: str,
    *,
    supersedes: str = "",
    reason: str = "",
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Makes an MDR Active or Deprecated. An Active one may supersede another, and each then links to the other."""
    storage = workspace.storage
    evaluation = workspace.evaluate()
    with lock_folder(workspace.root):
        found = _unchanged(workspace, name, seen)
        context = evaluation.only_context
        option = "--accept" if status == DECISION_ACTIVE else "--deprecate"
        actor = as_human(context, actor or Actor.here(workspace.git), f"decide {option} {found.id}")
        old = find_decision(storage, supersedes) if supersedes else None
        cannot_supersede = old is not None and (old.file == found.file or old.status == DECISION_SUPERSEDED)
        if found.status == DECISION_SUPERSEDED or cannot_supersede:
            raise RefusedError(f"{(old or found).id} is superseded already, or would supersede itself")
        if found.status == status and not (old or found.doubt):
            raise RefusedError(f"{found.id} is {status} already")
        files = {found.file: with_fields(storage.read(found.file), status, "Supersedes", old)}
        if old:
            files[old.file] = with_fields(storage.read(old.file), DECISION_SUPERSEDED, "Superseded by", found)
        data: RulingData = {
            "file": found.file,
            "status": status,
            "supersedes": old.id if old else None,
            "reason": reason.strip(),
            "meaning": meaning_of(found),
        }
        record = append(context, RULING, found.id, actor, data)
        try:
            storage.write_all(files)
        except BaseException:
            storage.remove(f"{LEDGER}/{record.file_name}")
            raise
    return record
