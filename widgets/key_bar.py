"""Draws the bottom line, with the keys that suit the focused pane and its selection. A click presses a key."""

from collections.abc import Sequence

from gatedeck.widgets.keys import key_names
from gatedeck.widgets.lines import Lines
from gatedeck.widgets.symbols import BUSY, DIM
from textual import events
from textual.binding import Binding
from textual.strip import Strip


def _width(binding: Binding) -> int:
    return len(key_names(binding)[0]) + len(binding.description) + 3


class KeyBar(Lines, can_focus=False):
    _keys: Sequence[Binding] = ()

    _typing: str | None = None

    def show_typing(self, text: str | None) -> None:
        """Shows the filter being typed in place of the keys. None brings the keys back."""
        self._typing = text
        self.refresh()

    def show(self, keys: Sequence[Binding]) -> None:
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def _keys_that_fit(self) -> list[Binding]:
        keys = list(self._keys)
        # Help and quit are the last two keys, and are never dropped.
        while len(keys) > 2 and sum(map(_width, keys)) > self.size.width:
            del keys[-3]
        return keys

    def render_line(self, y: int) -> Strip:
        if self._typing is not None:
            return self.strip(
                [(" /", BUSY), (self._typing, ""), ("█", BUSY), ("  Enter keeps it · Esc clears it", DIM)]
            )
        spans = []
        for binding in self._keys_that_fit():
            spans.append((f" {key_names(binding)[0]} ", BUSY))
            spans.append((f"{binding.description} ", ""))
        return self.strip(spans)

    def on_click(self, event: events.Click) -> None:
        right_edge = 0
        for binding in self._keys_that_fit():
            right_edge += _width(binding)
            if event.x < right_edge:
                self.app.simulate_key(binding.key.split(",")[0])
                return
