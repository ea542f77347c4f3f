"""What passes between an agent and its human: questions, answers, rejections and findings."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence

from gatedeck.domain.agents.claims import Claim
from gatedeck.domain.agents.sessions import is_located_at
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.agents import Question, Session, SessionLocation
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import EVIDENCE, REJECTION, REVIEW, WITHDRAWAL, Record
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage, lstat

QUESTIONS = JsonStore("question", Question, {"location": "seat"})


def questions_of(
    session: Session, present_sessions: Sequence[Session], questions: Iterable[Question]
) -> list[Question]:
    """Gives the questions that a session asked.

    A question from no known location counts for every session of the checkout.
    """

    def is_own(location: SessionLocation) -> bool:
        if is_located_at(location, session, present_sessions):
            return True
        return not location.session and not any(one.shares_pane(location) for one in present_sessions)

    return [question for question in questions if is_own(SessionLocation(*question.location))]


def _message(record: Record) -> str:
    """Words a refusal for the agent. A verdict that an agent gave on its own work is no news to it."""
    if record.kind == REVIEW:
        review = record.data_of(REVIEW)
        if review["self_review"]:
            return ""
        findings = "; ".join(f"{name}: {text}" if text else name for name, text in review["findings"].items())
        message = f"{record.who} failed the review {record.subject}. Findings: {findings}"
        if record.comment:
            message += f". Summary: {record.comment}"
        return message
    if record.kind == WITHDRAWAL:
        return f"{record.who} withdrew the accepted risk of {record.subject}: {record.comment}"
    if record.kind == REJECTION or record.by_human:
        return f"{record.who} rejected {record.subject}: {record.comment}"
    return ""


def _concerns(subject: str, own: Sequence[Claim], claims: Sequence[Claim]) -> bool:
    if own:
        return any(subject in (*claim.owner.subjects(), f"{claim.mission.id}/plan") for claim in own)
    return not any(subject in claim.owner.subjects() for claim in claims if claim.note.is_delegated)


def ledger_time(storage: Storage) -> int:
    found = lstat(storage.path(LEDGER))
    return found.st_mtime_ns if found else 0


def refusals_for(
    session: Session, storage: Storage, ledger: Ledger, own: Sequence[Claim], claims: Sequence[Claim]
) -> Iterator[tuple[str, str]]:
    """Gives the id and the message of each refusal of a session's work.

    It leaves out those that were recorded before the session began, and those that the session has heard.
    """
    began = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(session.began)) + f"{session.began % 1:.6f}"[1:]
    entries = (entry for kind in (REJECTION, WITHDRAWAL, EVIDENCE, REVIEW) for entry in ledger.everything(kind))
    fresh = (
        e for e in entries if e.id not in session.heard and os.stat(storage.path(e.path)).st_ctime > session.began - 1
    )
    for record in ledger.readable(fresh):
        is_refusal = record.failed or record.kind == WITHDRAWAL
        if not (is_refusal and record.time > began and _concerns(record.subject, own, claims)):
            continue
        if text := _message(record):
            yield record.id, text
