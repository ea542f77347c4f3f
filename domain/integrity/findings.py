"""What the integrity gate can find."""

from typing import NamedTuple

from gatedeck.domain.code.types import WarningSign
from gatedeck.domain.digest import digest
from gatedeck.domain.model.record_data import StoredFinding
from gatedeck.domain.text import one_line

_LONGEST_TEXT = 300


class Finding(NamedTuple):
    """`about` has all that a decision on it depends on. `failure` is a command's output, and so stays out of git."""

    kind: str
    path: str
    line: int
    text: str
    about: object
    needs_approval: bool = False
    diff: str = ""
    failure: str = ""

    @property
    def key(self) -> str:
        return digest(self.kind, self.path, self.about)[:16]

    @property
    def stored(self) -> StoredFinding:
        return {
            "key": self.key,
            "kind": self.kind,
            "path": self.path,
            "line": self.line,
            "text": one_line(self.text, _LONGEST_TEXT),
            "needs_approval": self.needs_approval,
        }


def finding_of(sign: WarningSign) -> Finding:
    return Finding(sign.kind.replace("-", " "), sign.path, sign.line, sign.message, sign.subject)
