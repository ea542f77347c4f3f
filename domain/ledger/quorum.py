"""Which of a mission's human decisions count, where reviewers are listed by their keys."""

from collections.abc import Sequence

from gatedeck.domain.git.checkout import Facts
from gatedeck.domain.ledger.reader import Entry, Ledger
from gatedeck.domain.ledger.signatures import is_genuine, signed_text
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.records import APPROVAL, GOALPOSTS, REJECTION, WITHDRAWAL, Record
from gatedeck.domain.model.reviewers import Panel


def signer_of(record: Record, panel: Panel, facts: Facts) -> str | None:
    signature = record.data.get("signature")
    if not isinstance(signature, dict) or str(signature.get("key")) not in panel.keys:
        return None
    memo = facts.memo("signatures")
    if facts.audit or memo.get(record.id) is None:
        memo.put(record.id, is_genuine(signature["key"], str(signature.get("ssh")), signed_text(record._asdict())))
    return signature["key"] if memo.get(record.id) else None


def is_refusal(record: Record) -> bool:
    return record.failed or record.kind in (REJECTION, WITHDRAWAL)


def signers(records: Sequence[Record], binding: str, panel: Panel, facts: Facts) -> dict[str, str]:
    """For each record that agrees to this content and that no refusal has overruled, who signed it."""
    overruled = {known for record in records if is_refusal(record) for known in record.supersedes}
    agreeing = (r for r in records if r.binding == binding and not is_refusal(r) and r.id not in overruled)
    return {record.id: key for record in agreeing if (key := signer_of(record, panel, facts))}


def counted(entries: Sequence[Entry], ledger: Ledger, panel: Panel, facts: Facts) -> list[Entry]:
    """An agreement counts if a quorum signed it. A refusal always does: it can only hold work up."""
    if not panel.keys:
        return list(entries)
    records = [ledger.open(entry) for entry in entries]
    valid = {record.id for record in records if is_refusal(record)}
    for binding in {record.binding for record in records}:
        signed = signers(records, binding, panel, facts)
        valid |= signed.keys() if len(set(signed.values())) >= panel.quorum else set()
    return [entry for entry in entries if entry.id in valid]


def panel_in_force(mission: Mission, ledger: Ledger, facts: Facts, joint: Panel) -> Panel:
    """The reviewers that the work began with, until they themselves approve a plan with others."""
    if facts.audit:
        return facts.audit.panels.get(mission.id, facts.audit.joint)
    panel = Panel()
    records = list(ledger.readable(ledger.entries(f"{mission.id}/plan", GOALPOSTS, APPROVAL))) if mission.id else []
    for record in records:
        listed = Panel.of(record.data["terms"].get(mission.id, {}))
        is_agreed = (
            listed != panel and len(set(signers(records, record.binding, panel, facts).values())) >= panel.quorum
        )
        if not panel.keys or (record.kind == APPROVAL and is_agreed):
            panel = listed
    own = Panel.of(mission.terms.get(mission.id, {}))
    return panel if panel.keys else own if own.keys else joint
