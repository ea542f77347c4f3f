"""Builds key bindings that act in the order in which they were typed, and that a user can remap."""

from collections.abc import Iterable, Mapping

from gatedeck.domain.text import slug
from textual.binding import Binding, BindingType
from textual.keys import format_key

# A key that comes sooner after something was shown cannot have been meant for it.
READING_SECONDS = 0.4


def key(keys: str, action: str, word: str, meaning: str = "") -> Binding:
    """Makes a binding. Its name in the user's settings is `word`, with hyphens for spaces."""
    # Without priority, a key travels through several queues, and the next one can overtake it.
    return Binding(keys, action, word, show=False, priority=True, tooltip=meaning, id=slug(word))


def remapped(bindings: Iterable[BindingType], keymap: Mapping[str, str]) -> list[Binding]:
    """Returns the bindings that have a name, with the user's keys in place of the defaults."""
    named = (binding for binding in bindings if isinstance(binding, Binding) and binding.id)
    return [binding.with_key(keymap.get(binding.id or "", binding.key)) for binding in named]


def key_names(binding: Binding) -> list[str]:
    return [format_key(name.strip()) for name in binding.key.split(",")]
