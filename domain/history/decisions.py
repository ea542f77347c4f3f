"""Reads and writes the decision records (MDRs) in `.mission/decisions/`, numbered and named as in Mission Spec."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from gatedeck.domain.digest import digest
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.paths import DECISIONS
from gatedeck.domain.model.records import RULING, STAMP
from gatedeck.domain.model.views import Decision
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.text import slug

_FILE_NAME = r"(?i)MDR-(\d+)(?:-.*)?\.md"
_LONGEST_SLUG_BYTES = 160
_DIGEST_LENGTH = 16


def meaning_of(decision: Decision) -> str:
    """Gives a digest of a decision's words. It leaves out the fields that a ruling changes."""
    text = re.sub(_field_line("(?:Status|Supersedes|Superseded by)"), "", decision.text)
    return digest(text.split())[:_DIGEST_LENGTH]


def _field_line(name: str) -> str:
    return rf"(?im)(?<![^\r\n])([ \t\xa0>*+-]*{name}\**:\**[ \t\xa0]*)([^\r\n]*)"


def _field(text: str, name: str) -> str:
    found = re.search(_field_line(name), text)
    return found[2].strip(" \t\xa0*") if found else ""


def _parse(file: str, number: int, content: bytes) -> Decision:
    text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", errors="replace"))
    heading = re.search(r"(?im)^ {0,3}#[ \t\xa0]+(?:MDR-\d+[ \t\xa0]*[:.–—-]?)?(.*)$", text)
    title = heading[1].strip() if heading else file.rpartition("/")[2]
    status, date, author = (_field(text, name) for name in ("Status", "Date", "Author"))
    return Decision(number, title, status.capitalize(), date, author, file, text)


def _doubt(decision: Decision, drafted: Collection[str], ledger: Ledger) -> str:
    """Tells why a decision does not count though its file calls it Active, or gives "" if it counts.

    A decision that gatedeck never drafted or ruled on is trusted as it is written.
    """
    records = ledger.readable(ledger.entries(decision.id, RULING))
    rulings = [record for record in records if record.data_of(RULING)["file"] == decision.file]
    if not rulings and decision.file not in drafted:
        return ""
    if not rulings or rulings[-1].data_of(RULING)["status"] != "Active":
        return "no human has accepted it"
    if rulings[-1].data_of(RULING)["meaning"] != meaning_of(decision):
        return "it was edited after it was accepted"
    return ""


def read_decisions(storage: Storage) -> list[Decision]:
    """Gives the decision records, newest first."""
    reader = Reader(storage)
    decisions = []
    for name in storage.names(DECISIONS):
        if number := re.fullmatch(_FILE_NAME, name):
            file = f"{DECISIONS}/{name}"
            with suppress(UnreadableFileError):
                decisions.append(_parse(file, int(number[1]), reader.content(file) or b""))
    if any(decision.is_in_force for decision in decisions):
        ledger = Ledger(storage, {})
        drafted = {stamp.data_of(STAMP)["of"] for stamp in ledger.readable(ledger.entries(DECISIONS, STAMP))}
        for index, decision in enumerate(decisions):
            if decision.is_in_force:
                decisions[index] = decision._replace(doubt=_doubt(decision, drafted, ledger))
    return sorted(decisions, key=lambda decision: (decision.number, decision.file), reverse=True)


def find_decision(storage: Storage, name: str) -> Decision:
    """Finds a decision by its number, or by its file name where two branches took the same number."""
    decisions = read_decisions(storage)
    if number := re.fullmatch(r"(?i)(?:MDR-?)?(\d{1,9})", name.strip()):
        found = [decision for decision in decisions if decision.number == int(number[1])]
    else:
        found = [decision for decision in decisions if f"/{decision.file}".endswith(f"/{name}")]
    if not found:
        raise GatedeckError(f"there is no decision record {name}")
    if len(found) > 1:
        files = " or ".join(decision.file.rpartition("/")[2] for decision in found)
        raise GatedeckError(f"{name} is ambiguous; name its file, {files}")
    return found[0]


def with_fields(content: bytes, status: str, relation: str, other: Decision | None) -> bytes:
    """Gives a record's content with a new status, and a link to `other` below it. All else stays as it is."""
    text = content.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    link = ""
    if other:
        link = f"{newline}**{relation}:** [{other.id}](<{other.file.rpartition('/')[2]}>)"
    text, replaced = re.subn(_field_line("Status"), lambda found: found[1] + status + link, text, count=1)
    if not replaced:
        heading, _, rest = text.partition(newline)
        text = f"{heading}{newline * 2}**Status:** {status}{link}{newline}{rest}"
    return text.encode(errors="surrogateescape")


def write_draft(storage: Storage, title: str, author: str, version: str, sections: dict[str, str]) -> Decision:
    title = " ".join(title.split())
    if not title:
        raise GatedeckError("a decision needs a title")
    fields = {
        "Date": time.strftime("%Y-%m-%d", time.gmtime()),
        "Status": "Proposed",
        "Version": version,
        "Author": author,
    }
    body = "".join(f"**{name}:** {' '.join(value.split())}\n" for name, value in fields.items() if value)
    body += "".join(f"\n## {heading}\n\n{text.strip()}\n" for heading, text in sections.items())
    name = slug(title).encode()[:_LONGEST_SLUG_BYTES].decode(errors="ignore").strip("-") or "decision"
    with lock_folder(storage.root):
        taken = (re.fullmatch(_FILE_NAME, other) for other in storage.names(DECISIONS))
        number = max((int(found[1]) for found in taken if found), default=0) + 1
        file = f"{DECISIONS}/MDR-{number:03}-{name}.md"
        content = f"# MDR-{number:03}: {title}\n\n{body}".encode(errors="replace")
        storage.write(file, content, replace=False)
    return _parse(file, number, content)
