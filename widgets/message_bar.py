"""Shows the dashboard's latest message under the panes, where it covers none of them."""

from gatedeck.domain.text import literal
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

_NOTICE_SECONDS = 5
_WARNING_SECONDS = 12


class MessageBar(Static):
    _timer: Timer | None = None

    def show(self, message: str, *, is_bad: bool = False) -> None:
        """A message that ends in an ellipsis is about work in progress, and stays until the next one."""
        self.clear()
        self.update(Content(literal(message)))
        self.set_class(is_bad, "-bad").add_class("-shown")
        if is_bad or not message.endswith("…"):
            self._timer = self.set_timer(_WARNING_SECONDS if is_bad else _NOTICE_SECONDS, self.clear)

    def clear(self) -> None:
        if self._timer:
            self._timer.stop()
        self.remove_class("-shown")
