"""Combines the approvals that were given on branches which have since been merged."""

from collections.abc import Sequence

from gatedeck.domain.model.amendments import differences
from gatedeck.domain.model.definitions import Terms
from gatedeck.domain.model.records import APPROVAL, Record


def _follows(later: Record, earlier: Record) -> bool:
    known = later.data_of(APPROVAL).get("after")
    if known is None:
        return (later.sequence, later.id) > (earlier.sequence, earlier.id)
    return earlier.id in known


def latest_approvals(approvals: Sequence[Record]) -> list[Record]:
    """Gives those that no other one follows. There are several once branches have each brought their own."""
    return [one for one in approvals if not any(_follows(other, one) for other in approvals if other is not one)]


def combined_approval(approvals: Sequence[Record], first_terms: Terms | None) -> Record:
    """Gives the last approval, with the amendments that were approved beside it merged into its terms.

    `first_terms` are the plan's before any approval. Where two have changed one term, the last one's counts.
    """
    *others, last = latest_approvals(approvals) or approvals[-1:]
    terms = {owner: dict(own) for owner, own in last.terms.items()}
    for other in others:
        common = [one for one in approvals if _follows(last, one) and _follows(other, one)]
        before = common[-1].terms if common else first_terms
        for change in () if before is None else differences(before, other.terms):
            if terms.get(change.owner, {}).get(change.name, "") == change.before:
                terms.setdefault(change.owner, {})[change.name] = change.after
    if not others:
        return last
    return last._replace(binding="", data={**last.data, "terms": terms})
