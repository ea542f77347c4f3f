"""How alike two pieces of code are."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

# Comparing more pairs than this would take seconds.
MOST_PAIRS = 100_000

Fingerprint = Counter[tuple[str, str]]


def fingerprint(words: Sequence[str]) -> Fingerprint:
    """Counts the pairs of neighbouring words. That keeps some of their order, and compares in linear time."""
    return Counter(pairwise(["", *words, ""]))


def similarity(first: Fingerprint, second: Fingerprint) -> float:
    """From 0, for nothing in common, to 1."""
    shared = sum(min(first[pair], second[pair]) for pair in first.keys() & second.keys())
    return 2 * shared / (first.total() + second.total())
