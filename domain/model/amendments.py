"""The differences between two versions of a plan."""

from collections.abc import Iterator
from typing import NamedTuple

from gatedeck.domain.model.definitions import Terms

PROTECTED = "file "


class Amendment(NamedTuple):
    """One term that differs. An empty side means that it was added or removed."""

    owner: str
    name: str
    before: str
    after: str

    @property
    def protected_path(self) -> str:
        return self.name.removeprefix(PROTECTED) if self.name.startswith(PROTECTED) else ""

    def summary(self, mission_id: str) -> str:
        where = "" if self.owner == mission_id else f"{self.owner.removeprefix(mission_id + '/')} "
        verb = "changed" if self.before and self.after else "added" if self.after else "removed"
        return f"{where}{self.protected_path or self.name} {verb}"


def differences(before: Terms, after: Terms) -> Iterator[Amendment]:
    for owner in {**before, **after}:
        old, new = before.get(owner, {}), after.get(owner, {})
        if old != new:
            for name in {**old, **new}:
                if old.get(name, "") != new.get(name, ""):
                    yield Amendment(owner, name, old.get(name, ""), new.get(name, ""))
