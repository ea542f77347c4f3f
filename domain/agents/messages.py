"""What passes between an agent and its human: messages, questions, answers, decisions and findings."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.agents.claims import Claim
from gatedeck.domain.agents.sessions import is_located_at
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.agents import Message, Question, Session, SessionLocation
from gatedeck.domain.model.definitions import PROJECT
from gatedeck.domain.model.launching.launch import LAUNCHED
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import APPROVAL, EVIDENCE, REJECTION, REVIEW, RISK, WITHDRAWAL, Record
from gatedeck.domain.model.review import Comment
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.system.storage import Storage, lstat
from gatedeck.domain.text import shell_word

QUESTIONS = JsonStore("question", Question, {"location": "seat"})
MESSAGES = JsonStore("message", Message)

_DECISIONS = (APPROVAL, REJECTION, RISK, WITHDRAWAL, EVIDENCE, REVIEW)


class News(NamedTuple):
    """Something that a session is to be told. `id` is that of the message, the question or the record."""

    id: str
    text: str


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


def _failed_review(record: Record) -> str:
    review = record.data_of(REVIEW)
    message = f"{record.who} failed the review {record.subject}."
    if findings := "; ".join(f"{name}: {text}" if text else name for name, text in review["findings"].items()):
        message += f" Findings: {findings}."
    if record.comment:
        message += f" Summary: {record.comment}"
    lines = [Comment.from_stored(stored).wording for stored in review.get("comments", ())]
    if still_open := review.get("still_open"):
        lines.append(f"These earlier comments are open still: {', '.join(still_open)}.")
    if not lines:
        return message
    command = f"gatedeck review {shell_word(record.subject.rpartition('/')[0])}"
    advice = f'`{command}` shows each comment where its line is now. To answer one, add `--reply ID --text "..."`.'
    return "\n".join([f"{message} {advice}", *lines])


def _refusal(record: Record) -> str:
    """Words a refusal for the agent. A verdict that an agent gave on its own work is no news to it."""
    if record.kind == REVIEW:
        return "" if record.data_of(REVIEW)["self_review"] else _failed_review(record)
    if record.kind == WITHDRAWAL:
        return f"{record.who} withdrew the accepted risk of {record.subject}: {record.comment}"
    if record.kind == REJECTION or record.by_human:
        return f"{record.who} rejected {record.subject}: {record.comment}"
    return ""


def _consent(record: Record, session: Session) -> str:
    """Words a yes that the session has stopped to wait for."""
    if record.subject not in session.awaited:
        return ""
    # Whoever merges a launched agent's work also completes it. Only a plan can have kept that agent from working.
    if session.id.startswith(LAUNCHED) and not record.terms:
        return ""
    return f"{record.subject}, which you waited for, is decided by {record.who}. Go on."


def _concerns(subject: str, own: Sequence[Claim], claims: Sequence[Claim]) -> bool:
    if own:
        return subject.startswith(f"{PROJECT}/") or any(
            subject in (*claim.owner.subjects(), f"{claim.mission.id}/plan") for claim in own
        )
    return not any(subject in claim.owner.subjects() for claim in claims if claim.note.is_delegated)


def ledger_time(storage: Storage) -> int:
    found = lstat(storage.path(LEDGER))
    return found.st_mtime_ns if found else 0


def decisions_for(
    session: Session, storage: Storage, ledger: Ledger, own: Sequence[Claim], claims: Sequence[Claim]
) -> Iterator[News]:
    """Leaves out those that were recorded before the session began, and those that a later one has replaced."""
    began = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(session.began)) + f"{session.began % 1:.6f}"[1:]
    entries = (entry for kind in _DECISIONS for entry in ledger.everything(kind))
    fresh = (
        e for e in entries if e.id not in session.heard and os.stat(storage.path(e.path)).st_ctime > session.began - 1
    )
    for record in ledger.readable(fresh):
        if record.time <= began:
            continue
        if not (record.failed or record.kind == WITHDRAWAL):
            text = _consent(record, session)
        elif _concerns(record.subject, own, claims) and not _is_overruled(record, ledger):
            text = _refusal(record)
        else:
            continue
        if text:
            yield News(record.id, text)


def _is_overruled(refusal: Record, ledger: Ledger) -> bool:
    later = (entry for entry in ledger.entries(refusal.subject, *_DECISIONS) if entry.sequence > refusal.sequence)
    return any(not record.failed and record.kind != WITHDRAWAL for record in ledger.readable(later))


def post_message(storage: Storage, location: SessionLocation, text: str, claims: Sequence[str] = ()) -> Message:
    message = Message(os.urandom(4).hex(), text, time.time(), location, claims)
    MESSAGES.put(storage, message.id, message, durable=True)
    return message
