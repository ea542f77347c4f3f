"""What is shown beside the board. Like it, this is plain data: drawing it imports nothing that judges."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

TEXT, DIFF, LOG, MARKDOWN, IMAGE = "text", "diff", "log", "markdown", "image"


class Section(NamedTuple):
    title: str
    body: str
    form: str = TEXT


class Event(NamedTuple):
    """`state` is the gate or sub-mission state that the event is best drawn as, if any."""

    id: str
    kind: str
    time: str
    summary: str
    subject: str = ""
    actor: str = ""
    state: str = ""
    details: Mapping[str, Any] = {}

    @property
    def local_time(self) -> str:
        """To the minute; only the day for what was written down by the day."""
        from datetime import datetime

        if not self.time or self.time.endswith("T00:00:00+00:00"):
            return self.time[:10]
        return datetime.fromisoformat(self.time).astimezone().strftime("%Y-%m-%d %H:%M")

    def as_json(self) -> dict[str, Any]:
        shown = {"kind": self.kind, "time": self.time, "summary": self.summary, "subject": self.subject}
        return shown | {"actor": self.actor, "id": self.id} | {k: v for k, v in self.details.items() if k not in shown}


class Decision(NamedTuple):
    number: int
    title: str
    status: str
    date: str
    author: str
    file: str
    text: str
    # Why it does not count, though its file calls it Active.
    doubt: str = ""

    @property
    def id(self) -> str:
        return f"MDR-{self.number:03}"

    def section(self, heading: str) -> str:
        """Its text; empty while that is only a placeholder."""
        found = re.search(rf"(?ims)^##\s*{heading}\s*$(.*?)(?=^##\s|\Z)", self.text)
        return "" if not found or re.fullmatch(r"\s*\[[^\]]*\]\s*", found[1]) else found[1].strip()

    @property
    def is_draft(self) -> bool:
        return bool(self.doubt) or self.status.lower() in ("proposed", "draft", "")

    @property
    def is_in_force(self) -> bool:
        return self.status.lower() in ("active", "accepted") and not self.doubt


class Checkpoint(NamedTuple):
    """It is `stale` once its task has been reworded or removed."""

    task: str
    next: str
    completed: str
    evidence: str
    risk: str
    time: str
    by: str
    stale: bool
