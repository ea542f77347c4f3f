"""Remembers the pull request that a worktree's work went into, so that the queue asks nothing more about it."""

from typing import NamedTuple

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.system.json_store import JsonStore


class PullRequest(NamedTuple):
    url: str
    commit: str


PULL_REQUESTS = JsonStore("pull-request", PullRequest)


def current_pull_request(checkout: Checkout) -> str:
    """Gives its address, unless the work has changed since it was pushed."""
    found = PULL_REQUESTS.get(checkout.storage, checkout.tree.branch)
    if found is None or found.commit != checkout.tree.head:
        return ""
    return "" if any(path not in checkout.metadata for path in checkout.tree.dirty) else found.url
