"""Whether a mission is closed: `finish` has recorded that, or its completion is committed on the default branch."""

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.ledger.work_state import read_work_state
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.records import BINDING_LENGTH, CLOSING, COMPLETION, Record


def has_closed(completion: Record, ledger: Ledger, checkout: Checkout) -> bool:
    if any(completion.id in checkout.records_in(commit) for commit in checkout.default_branch.commits):
        return True
    # A branch can write itself a closing record, so `verify` takes none on trust.
    if checkout.base_branch:
        return False
    return any(ledger.readable(ledger.entries(completion.subject, CLOSING, bound_to=(completion.id,))))


def closing_completion(mission: Mission, ledger: Ledger, checkout: Checkout) -> Record | None:
    """Gives the completion that has closed the mission as it is defined now, if one has."""
    if mission.notes.is_permanent or not ledger.entries(mission.id, COMPLETION):
        return None
    if read_work_state(mission, ledger, ()).completion is None:
        return None
    # Two branches can each complete it, and either completion closes it.
    completions = ledger.records(mission.id, COMPLETION, bound_to=(mission.digest[:BINDING_LENGTH],))
    return next((completion for completion in reversed(completions) if has_closed(completion, ledger, checkout)), None)


def retire_closed_rounds(mission: Mission, ledger: Ledger, checkout: Checkout) -> None:
    """A mission that is rewritten after it closed is new work, so the old claims and verdicts no longer count."""
    if not mission.terms:
        return
    earlier = [
        entry for entry in ledger.entries(mission.id, COMPLETION) if entry.binding != mission.digest[:BINDING_LENGTH]
    ]
    for completion in ledger.readable(reversed(earlier)):
        if has_closed(completion, ledger, checkout):
            closings = ledger.entries(mission.id, CLOSING, bound_to=(completion.id,))
            last = max([completion.sequence, *(entry.sequence for entry in closings)])
            ledger.retire({**completion.data_of(COMPLETION)["seen"], mission.id: last})
            return


def may_be_closed(mission: Mission, ledger: Ledger) -> bool:
    """Answers without asking git."""
    return bool(mission.notes.external_outcome or ledger.entries(mission.id, COMPLETION))
