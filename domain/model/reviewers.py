"""The reviewers whose signatures a human decision needs."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self


class Reviewers(NamedTuple):
    """Whose signatures count, and how many it takes. Without keys, any decision counts."""

    keys: frozenset[str] = frozenset()
    quorum: int = 1

    @classmethod
    def of(cls, terms: Mapping[str, str]) -> Self:
        return cls(frozenset(map(bare_key, terms.get("reviewers", "").splitlines())), int(terms.get("quorum", 1)))

    @classmethod
    def joint(cls, reviewers_by_mission: Iterable["Reviewers"]) -> Self:
        """Gives the reviewers for whatever names none of its own.

        They are all who are named anywhere, with the strictest quorum.
        """
        named = [reviewers for reviewers in reviewers_by_mission if reviewers.keys]
        return cls(
            frozenset().union(*(reviewers.keys for reviewers in named)),
            max((reviewers.quorum for reviewers in named), default=1),
        )


def bare_key(line: str) -> str:
    """Gives a public key's type and data, without its comment."""
    return " ".join(line.split()[:2])
