"""Keeps a start, and the plan that it began with, from being lost to `git clean` or `git stash -u`.

Losing them would move the starting point and the goalposts. So each branch has its own copy of those
that it saw, which counts for as long as no branch has the record committed.
"""

import os

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.model.paths import LEDGER, STATE
from gatedeck.domain.model.records import APPROVAL, PLAN_SNAPSHOT, START, stem

KINDS = (START, PLAN_SNAPSHOT, APPROVAL)


def _folder(checkout: Checkout) -> str:
    return f"{STATE}/beginnings/{stem(checkout.tree.branch)}"


def keep(checkout: Checkout, names: list[str]) -> None:
    """Copy those of the ledger's files that are beginnings, and that this branch has no copy of."""
    storage, folder = checkout.storage, _folder(checkout)
    kept = set(storage.names(folder))
    for name in names:
        if name not in kept and any(f".{kind}." in name for kind in KINDS):
            storage.write(f"{folder}/{name}", storage.read(f"{LEDGER}/{name}"), durable=False)


def lost(checkout: Checkout) -> dict[str, str]:
    """The copies that stand in for their records: each name, with its folder."""
    storage, folder = checkout.storage, _folder(checkout)
    missing = {name for name in storage.names(folder) if not os.path.exists(storage.path(f"{LEDGER}/{name}"))}
    if missing:
        committed = (
            checkout.git.query("log", "--branches", "--format=", "--name-only", "--no-renames", "--", LEDGER) or ""
        )
        missing -= {path.rpartition("/")[2] for path in committed.split("\n")}
    return dict.fromkeys(missing, folder)
