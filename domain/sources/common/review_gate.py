"""Makes the gate that asks for a review of a mission or sub-mission."""

from gatedeck.domain.digest import digest
from gatedeck.domain.model.definitions import Gate, Owner


def review_gate(owner: Owner, by: str = "anyone", plan: str = "") -> Gate:
    """Makes the gate for an owner that has none. `plan` is a digest of terms that the review is bound to as well."""
    name = "code-review" if any(gate.name == "review" for gate in owner.gates) else "review"
    spec = {"by": by}
    return Gate(
        f"{owner.id}/{name}",
        owner.id,
        "review",
        "The work is reviewed",
        spec,
        digest(spec, plan),
        owner.file,
        owner.line,
    )
