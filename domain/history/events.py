"""Puts each kind of record into words, as an event of the timeline."""

from collections.abc import Callable

from gatedeck.domain.gates import command, review
from gatedeck.domain.model import records
from gatedeck.domain.model.board import ACCEPTED_RISK, ACTIVE, DONE, FAILED, PASSED
from gatedeck.domain.model.metrics import number
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.views import Event
from gatedeck.domain.text import join_first, one_line

# The keys that an evaluation needs of a record or a revision, and that a reader does not.
INTERNAL_KEYS = {"snapshot", "terms", "changes", "checkout", "seen", "signature", "carried", "task_text", "definition"}
INTERNAL_KEYS |= {"counts", "rewrites", "manifest", "position", "wants_commits", "sequence", "meaning", "takes_over"}
INTERNAL_KEYS |= {"fenced_content", "covers", "checks", "patches", "after", "still_open"}


def _by(record: Record, text: str = "") -> str:
    text = text or record.comment
    return f"by {record.who}: {one_line(text)}" if text else f"by {record.who}"


def _verdict(record: Record) -> str:
    return "failed" if record.failed else "passed"


def _run(record: Record) -> str:
    if record.task is not None:
        return command.describe(record)
    return f"{_verdict(record)}, {command.describe(record)}"


def _evidence(record: Record) -> str:
    if "covers" in record.data:
        return f"explained {_by(record)}"
    if "value" in record.result:
        return f"{record.result['reading']}, self-reported {_by(record)}"
    return f"{_verdict(record)} {_by(record)}"


def _approval(record: Record) -> str:
    if amended := record.data_of(records.APPROVAL).get("amended"):
        return f"approved {_by(record)} ({join_first(amended)})"
    return f"approved {_by(record)}"


def _start(record: Record) -> str:
    if earlier := record.data_of(records.START).get("taken_from"):
        return f"taken over from {earlier} by {record.holder_and_branch}"
    return f"started by {record.holder_and_branch}"


def _choice(record: Record) -> str:
    return f"is to be verified by `{one_line(record.data_of(records.CHOICE)['command'])}`, chosen by {record.who}"


def _sync(record: Record) -> str:
    return "; ".join([f"published {_by(record)}", *record.data_of(records.SYNC)["dropped"]])


def _grant(record: Record) -> str:
    return f"may change {join_first(record.data_of(records.GRANT)['paths'])}, granted {_by(record)}"


def _reply(record: Record) -> str:
    reply = record.data_of(records.REPLY)
    return f"comment {reply['to']} {'resolved' if reply['resolves'] else 'answered'} {_by(record)}"


def _closing(record: Record) -> str:
    if record.risks:
        return f"finished {_by(record)}, with its accepted risks"
    return f"finished {_by(record)}"


def _ruling(record: Record) -> str:
    ruling = record.data_of(records.RULING)
    if ruling["supersedes"]:
        return f"made {ruling['status']}, superseding {ruling['supersedes']}, {_by(record)}"
    return f"made {ruling['status']} {_by(record)}"


def _baseline(record: Record) -> str:
    baseline = record.data_of(records.BASELINE)
    verb = "reset to" if baseline["reset"] else "taken at"
    return f"baseline {verb} {number(baseline['value'])} {_by(record)}"


# For each kind of record: the state whose symbol it is drawn with, and its words.
WORDING: dict[str, tuple[str, Callable[[Record], str]]] = {
    records.RUN: (PASSED, _run),
    records.EVIDENCE: (PASSED, _evidence),
    records.APPROVAL: (PASSED, _approval),
    records.REJECTION: (FAILED, lambda record: f"rejected {_by(record)}"),
    records.RISK: (ACCEPTED_RISK, lambda record: f"risk accepted {_by(record)}"),
    records.WITHDRAWAL: (FAILED, lambda record: f"accepted risk withdrawn {_by(record)}"),
    records.GRANT: (PASSED, _grant),
    records.START: (ACTIVE, _start),
    records.RELEASE: ("", lambda record: f"released {_by(record)}"),
    records.COMPLETION: (DONE, lambda record: f"completed, {record.data_of(records.COMPLETION)['outcome']}"),
    records.REOPENING: (FAILED, lambda record: f"reopened by {record.data_of(records.REOPENING)['gate']}"),
    records.PLAN_SNAPSHOT: ("", lambda record: "gates and fences noted"),
    records.REVIEW: (PASSED, lambda record: f"{_verdict(record)} by {review.describe(record)}"),
    records.REPLY: ("", _reply),
    records.CHOICE: ("", _choice),
    records.SYNC: (PASSED, _sync),
    records.CHECKPOINT: ("", lambda record: f"checkpoint {_by(record, record.data_of(records.CHECKPOINT)['next'])}"),
    records.ISOLATION: ("", lambda record: f"isolated on {record.branch} {_by(record)}"),
    records.CLOSING: (DONE, _closing),
    records.RULING: (PASSED, _ruling),
    records.BASELINE: ("", _baseline),
}


def what_happened(record: Record) -> str:
    """Words a record without its subject, as in "approved by Ann"."""
    words = WORDING[record.kind][1](record) if record.kind in WORDING else record.kind
    return f"{words} (signed)" if "signature" in record.data else words


def _state(record: Record) -> str:
    if record.failed:
        return FAILED
    if record.risks:
        return ACCEPTED_RISK
    if record.task is not None or record.kind not in WORDING:
        return ""
    return WORDING[record.kind][0]


def event_of(record: Record) -> Event:
    details = {key: value for key, value in record.data.items() if key not in INTERNAL_KEYS}
    details |= {key: record.actor[key] for key in ("role", "channel", "agent") if key in record.actor}
    summary = f"{record.subject} {what_happened(record)}"
    return Event(record.id, record.kind, record.time, summary, record.subject, record.who, _state(record), details)
