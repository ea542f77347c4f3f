"""What the ledger says of a mission or sub-mission: started, held, completed, reopened."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.ledger.reader import DamagedRecordError, Ledger
from gatedeck.domain.ledger.worktrees import Worktree
from gatedeck.domain.model.definitions import Mission, Owner
from gatedeck.domain.model.records import BINDING_LENGTH, COMPLETION, RELEASE, REOPENING, START, Record, unsuperseded


class WorkState(NamedTuple):
    """`claim` may come from any worktree; `held_here` is the claim as this one's ledger has it."""

    first_start: Record | None = None
    claim: Record | None = None
    held_here: Record | None = None
    completion: Record | None = None
    reopened: bool = False
    done_externally: bool = False
    # Completions and releases, each with the files that the work left behind.
    handovers: Sequence[Record] = ()
    claims: Sequence[Record] = ()
    completed_on: str = ""
    damage: DamagedRecordError | None = None

    @property
    def done(self) -> bool:
        return self.completion is not None or self.done_externally


def _last_start(claims: Sequence[Record]) -> Record | None:
    return next((record for record in reversed(unsuperseded(claims)) if record.kind == START), None)


def _completion(owner: Owner, records: Sequence[Record]) -> tuple[Record | None, bool]:
    """The completion that stands, and whether a failure has reopened the work instead."""
    heads = unsuperseded([record for record in records if record.kind in (COMPLETION, REOPENING)])
    if any(record.kind == REOPENING for record in heads):
        return None, True
    # A mission that is rewritten after its completion is new work.
    if isinstance(owner, Mission):
        heads = [record for record in heads if record.binding == owner.digest[:BINDING_LENGTH]]
    return (heads[-1] if heads else None), False


def read_work_state(owner: Owner, ledger: Ledger, elsewhere: Sequence[Worktree]) -> WorkState:
    kinds = (START, RELEASE, COMPLETION, REOPENING)
    try:
        records = ledger.records(owner.id, *kinds)
    except DamagedRecordError as damage:
        return WorkState(damage=damage)
    completion, reopened = _completion(owner, records)
    own_claims = [record for record in records if record.kind in (START, RELEASE)]

    claims = {record.id: record for record in own_claims}
    completed_on = ""
    for branch, theirs, _ in () if completion else elsewhere:
        seen = list(theirs.readable(theirs.entries(owner.id, *kinds)))
        claims |= {record.id: record for record in seen if record.kind in (START, RELEASE)}
        # Every branch that is cut after the work has landed has its record too.
        if (
            seen
            and (found := _completion(owner, [*records, *seen])[0])
            and (not completed_on or found.branch == branch)
        ):
            completed_on = branch
    every_claim = sorted(claims.values(), key=lambda record: (record.sequence, record.id))

    return WorkState(
        first_start=next((record for record in records if record.kind == START), None),
        claim=_last_start(every_claim),
        held_here=_last_start(own_claims),
        completion=completion,
        reopened=reopened,
        done_externally=bool(owner.external and owner.external.passed) and not reopened and not completion,
        handovers=[record for record in records if record.kind in (COMPLETION, RELEASE)],
        claims=every_claim,
        completed_on=completed_on,
    )
