"""Decision records (MDRs) in `.mission/decisions/`, numbered and named as Mission Spec does it."""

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


def meaning_of(decision: Decision) -> str:
    """A digest of its words, less those that a ruling changes."""
    return digest(re.sub(_field_line("(?:Status|Supersedes|Superseded by)"), "", decision.text).split())[:16]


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
    """One that was never gatedeck's draft is taken at its word."""
    rulings = [
        r for r in ledger.readable(ledger.entries(decision.id, RULING)) if r.data_of(RULING)["file"] == decision.file
    ]
    if not rulings or rulings[-1].data_of(RULING)["status"] != "Active":
        return "no human has accepted it" if rulings or decision.file in drafted else ""
    return (
        "it was edited after it was accepted" if rulings[-1].data_of(RULING)["meaning"] != meaning_of(decision) else ""
    )


def read_decisions(storage: Storage) -> list[Decision]:
    """Newest first."""
    reader, found = Reader(storage), []
    for name in storage.names(DECISIONS):
        if number := re.fullmatch(_FILE_NAME, name):
            with suppress(UnreadableFileError):
                found.append(
                    _parse(f"{DECISIONS}/{name}", int(number[1]), reader.content(f"{DECISIONS}/{name}") or b"")
                )
    if any(decision.is_in_force for decision in found):
        ledger = Ledger(storage, {})
        drafted = {stamp.data_of(STAMP)["of"] for stamp in ledger.readable(ledger.entries(DECISIONS, STAMP))}
        found = [one._replace(doubt=_doubt(one, drafted, ledger)) if one.is_in_force else one for one in found]
    return sorted(found, key=lambda decision: (decision.number, decision.file), reverse=True)


def find_decision(storage: Storage, name: str) -> Decision:
    """By its number, or by its file where two branches took the same one."""
    number = re.fullmatch(r"(?i)(?:MDR-?)?(\d{1,9})", name.strip())
    found = [
        d
        for d in read_decisions(storage)
        if (d.number == int(number[1]) if number else f"/{d.file}".endswith(f"/{name}"))
    ]
    if len(found) != 1:
        files = " or ".join(decision.file.rpartition("/")[2] for decision in found)
        raise GatedeckError(
            f"{name} is ambiguous; name its file, {files}" if found else f"there is no decision record {name}"
        )
    return found[0]


def with_fields(content: bytes, status: str, relation: str, other: Decision | None) -> bytes:
    """With a new status, and below it a link to the `other` record. All else stays as it is."""
    text = content.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    link = f"{newline}**{relation}:** [{other.id}](<{other.file.rpartition('/')[2]}>)" if other else ""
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
