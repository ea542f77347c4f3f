"""Which of a mission's human decisions count, where reviewers are listed by their keys."""

from collections.abc import Sequence

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.ledger.reader import Entry, Ledger
from gatedeck.domain.ledger.signatures import is_genuine, signed_text
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.records import APPROVAL, PLAN_SNAPSHOT, REJECTION, WITHDRAWAL, Record
from gatedeck.domain.model.reviewers import Reviewers


def signer_of(record: Record, reviewers: Reviewers, checkout: Checkout) -> str | None:
    signature = record.data.get("signature")
    if not isinstance(signature, dict) or str(signature.get("key")) not in reviewers.keys:
        return None
    memo = checkout.memo("signatures")
    if checkout.base_branch or memo.get(record.id) is None:
        memo.put(record.id, is_genuine(signature["key"], str(signature.get("ssh")), signed_text(record._asdict())))
    return signature["key"] if memo.get(record.id) else None


def is_refusal(record: Record) -> bool:
    return record.failed or record.kind in (REJECTION, WITHDRAWAL)


def signers(records: Sequence[Record], binding: str, reviewers: Reviewers, checkout: Checkout) -> dict[str, str]:
    """For each record that agrees to this content and that no refusal has overruled, who signed it."""
    overruled = {known for record in records if is_refusal(record) for known in record.supersedes}
    agreeing = (r for r in records if r.binding == binding and not is_refusal(r) and r.id not in overruled)
    return {record.id: key for record in agreeing if (key := signer_of(record, reviewers, checkout))}


def with_quorum(entries: Sequence[Entry], ledger: Ledger, reviewers: Reviewers, checkout: Checkout) -> list[Entry]:
    """An agreement counts if a quorum signed it. A refusal always does: it can only hold work up."""
    if not reviewers.keys:
        return list(entries)
    records = [ledger.open(entry) for entry in entries]
    valid = {record.id for record in records if is_refusal(record)}
    for binding in {record.binding for record in records}:
        signed = signers(records, binding, reviewers, checkout)
        valid |= signed.keys() if len(set(signed.values())) >= reviewers.quorum else set()
    return [entry for entry in entries if entry.id in valid]


def _with_quorum_of(own: Reviewers, in_force: Reviewers) -> Reviewers:
    """A higher quorum needs no approval, as long as the reviewers in force can reach it."""
    if in_force.quorum < own.quorum <= len(in_force.keys):
        return in_force._replace(quorum=own.quorum)
    return in_force


def reviewers_in_force(
    mission: Mission, at_base: Mission | None, ledger: Ledger, checkout: Checkout, joint: Reviewers
) -> Reviewers:
    """Gives the reviewers that the work began with, until they themselves approve a plan with others."""
    own = Reviewers.of(mission.terms.get(mission.id, {}))
    if base_branch := checkout.base_branch:
        return _with_quorum_of(own, base_branch.reviewers_by_mission.get(mission.id, base_branch.joint))
    reviewers = Reviewers.of(at_base.terms.get(mission.id, {})) if at_base else Reviewers()
    records = list(ledger.readable(ledger.entries(f"{mission.id}/plan", PLAN_SNAPSHOT, APPROVAL)))
    for record in records:
        listed = Reviewers.of(record.terms.get(mission.id, {}))
        if not reviewers.keys:
            reviewers = listed
        elif record.kind == APPROVAL and listed != reviewers:
            signed_by = set(signers(records, record.binding, reviewers, checkout).values())
            if len(signed_by) >= reviewers.quorum:
                reviewers = listed
    if reviewers.keys:
        return _with_quorum_of(own, reviewers)
    return own if own.keys else joint
