"""The data that is shown beside the board. Like the board, it can be drawn without importing the evaluation code."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

TEXT = "text"
DIFF = "diff"
LOG = "log"
MARKDOWN = "markdown"
IMAGE = "image"


class Section(NamedTuple):
    title: str
    body: str
    form: str = TEXT


class Event(NamedTuple):
    """An entry of the timeline. `state` is the gate or sub-mission state that it is drawn as, if any."""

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
        """Gives the local time to the minute, or only the day if no time of day was recorded."""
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
        """Gives the text of a section. It is empty while the section has only a placeholder."""
        found = re.search(rf"(?ims)^##\s*{heading}\s*$(.*?)(?=^##\s|\Z)", self.text)
        if not found or re.fullmatch(r"\s*\[[^\]]*\]\s*", found[1]):
            return ""
        return found[1].strip()

    @property
    def is_draft(self) -> bool:
        return bool(self.doubt) or self.status.lower() in ("proposed", "draft", "")

    @property
    def is_in_force(self) -> bool:
        return self.status.lower() in ("active", "accepted") and not self.doubt


class Checkpoint(NamedTuple):
    """A note of where work stands. It is `stale` once its task has been reworded or removed."""

    task: str
    next: str
    completed: str
    evidence: str
    risk: str
    time: str
    by: str
    stale: bool
