"""The bottom line: the keys that suit the focused pane and its selection. A click presses one."""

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
        """A filter, in place of the keys."""
        self._typing = text
        self.refresh()

    def show(self, keys: Sequence[Binding]) -> None:
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def _fitting(self) -> list[Binding]:
        keys = list(self._keys)
        # Help and quit come last, and are the last to go.
        while len(keys) > 2 and sum(map(_width, keys)) > self.size.width:
            del keys[-3]
        return keys

    def render_line(self, y: int) -> Strip:
        if self._typing is not None:
            return self.strip(
                [(" /", BUSY), (self._typing, ""), ("█", BUSY), ("  Enter keeps it · Esc clears it", DIM)]
            )
        pairs = (((f" {key_names(key)[0]} ", BUSY), (f"{key.description} ", "")) for key in self._fitting())
        return self.strip(span for pair in pairs for span in pair)

    def on_click(self, event: events.Click) -> None:
        left = event.x
        for binding in self._fitting():
            if (left := left - _width(binding)) < 0:
                self.app.simulate_key(binding.key.split(",")[0])
                return
