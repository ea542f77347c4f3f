"""What the rest of gatedeck needs to know about a kind of gate. Each kind in `gates/` states its own."""

from enum import Enum
from typing import NamedTuple


class Approval(Enum):
    """What `approve` and `reject` record for a gate."""

    NONE = "none"
    # A decision on the mission's whole plan.
    PLAN = "plan"
    # A plain yes, which cannot be rejected.
    CONSENT = "consent"
    # A human's evidence, which passes or fails the gate.
    VERDICT = "verdict"
    # A decision on the things that the gate has found, which lasts for as long as they do.
    FINDINGS = "findings"


class Traits(NamedTuple):
    # The dashboard's actions that suit it, beside running it and giving evidence.
    actions: tuple[str, ...] = ()
    approval: Approval = Approval.NONE
    takes_evidence: bool = False
    # Its result is a number, which can have a baseline.
    has_value: bool = False
    # It keeps definitions from being weakened, so no accepted risk can stand in for it.
    guards_definitions: bool = False
    # It fails on the paths that the work may not change.
    guards_paths: bool = False
    # While it is unmet, work can be neither started nor completed.
    blocks_work: bool = False
    # It is about a piece of work as a whole, and says nothing of somebody who only edited a file.
    judges_whole_work: bool = False
    # It exists only because the work has no other gate.
    is_placeholder: bool = False
    # Whether it is met by a review of the work's diff.
    is_review: bool = False

    @property
    def names_offending_files(self) -> bool:
        """Whether `changed` lists the files that it fails on, and not those that made it stale."""
        return self.blocks_work or self.guards_paths


DEFAULT_TRAITS = Traits()
