"""Key bindings that act in the order in which they were typed."""

from textual.binding import Binding


def key(keys: str, action: str, word: str, meaning: str = "") -> Binding:
    # Without priority, a key travels through several queues, and the next one can overtake it.
    return Binding(keys, action, word, show=False, priority=True, tooltip=meaning)
