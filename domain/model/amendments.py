"""The differences between two versions of a plan."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gatedeck.domain.model.definitions import Terms
from gatedeck.domain.text import hunks

PROTECTED = "file "


class Amendment(NamedTuple):
    """One term that differs. An empty side means that it was added or removed."""

    owner: str
    name: str
    before: str
    after: str

    @property
    def protected_path(self) -> str:
        if not self.name.startswith(PROTECTED):
            return ""
        return self.name.removeprefix(PROTECTED)

    @property
    def verb(self) -> str:
        if not self.before:
            return "added"
        return "changed" if self.after else "removed"

    def subject(self, mission_id: str) -> str:
        """Names the term, with its sub-mission if it is of one."""
        name = self.protected_path or self.name
        if self.owner == mission_id:
            return name
        return f"{self.owner.removeprefix(mission_id + '/')} {name}"

    def summary(self, mission_id: str) -> str:
        return f"{self.subject(mission_id)} {self.verb}"


def differences(before: Terms, after: Terms) -> Iterator[Amendment]:
    for owner in {**before, **after}:
        old, new = before.get(owner, {}), after.get(owner, {})
        if old != new:
            for name in {**old, **new}:
                if old.get(name, "") != new.get(name, ""):
                    yield Amendment(owner, name, old.get(name, ""), new.get(name, ""))


def _term_lines(amendment: Amendment) -> Iterator[str]:
    yield f"@@ {amendment.owner}: {amendment.name}"
    lines = hunks(amendment.before.splitlines(), amendment.after.splitlines())
    yield from (line for line in lines if not line.startswith("@@"))


def terms_diff(changes: Iterable[Amendment]) -> str:
    return "\n".join(line for change in changes for line in _term_lines(change))
