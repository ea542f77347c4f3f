"""The bottom line: the keys that suit the selection."""

from collections.abc import Sequence

from textual.strip import Strip

from ..app.marks import BUSY
from .lines import Lines


class KeyBar(Lines, can_focus=False):
    _keys: Sequence[tuple[str, str]] = ()

    def show(self, keys: Sequence[tuple[str, str]]) -> None:
        self._keys = keys
        self.refresh()

    def render_line(self, y: int) -> Strip:
        keys = list(self._keys)
        # Help and quit come last, and are the last to go.
        while len(keys) > 2 and sum(len(key) + len(word) + 3 for key, word in keys) > self.size.width:
            del keys[-3]
        return self.strip(span for key, word in keys for span in ((f" {key} ", BUSY), (f"{word} ", "")))
