"""Drafts a decision record."""

from ..actor import Actor
from ..board import GateStatus
from ..decisions import Decision, write_draft
from ..workspace import Workspace


def context_of(status: GateStatus) -> str:
    return f"The gate {status.id} is {status.state}: {status.reason}."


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
    """Write the next MDR as a draft. Naming a `gate` puts its state in the context."""
    evaluation = workspace.evaluate()
    missions = [status.mission for status in evaluation.board.missions]
    if gate:
        about = evaluation.gate(gate)
        context = f"{context_of(evaluation.status(about))}\n\n{context}"
        missions = [evaluation.scene(about).mission]
    sections = {
        "Context": context or "[What makes this decision necessary?]",
        "Decision": decision or "[What is decided?]",
        "Rationale": rationale or "[Why this way?]",
        "Consequences": "[What becomes easier, and what harder?]",
        "Alternatives Considered": "[What else was weighed, and why did it lose?]",
    }
    author = (actor or Actor.here(workspace.git)).name
    return write_draft(workspace.storage, title, author, missions[0].version if len(missions) == 1 else "", sections)
