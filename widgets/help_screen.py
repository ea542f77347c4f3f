"""The keys, as they are really bound, and what the marks mean."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from ..app.marks import MARKS
from ..domain.explanation import Section
from .detail_pane import DetailPane

_KEY_NAMES = {"question_mark": "?", "slash": "/", "plus": "+"}
_MEANINGS = {
    "passed": "holds for today's files",
    "needs you": "only a human can answer it",
    "stale": "its files or its definition changed since",
    "failed": "failed, or was rejected, on today's files",
    "pending": "nothing is recorded",
    "running": "a live process is running it",
    "accepted-risk": "unmet, and a human chose to go on",
    "unconfirmed": "another tool says that it passed",
    "error": "it cannot be judged",
    "blocked": "waits for another sub-mission",
}


def key_table(bindings: Iterable[BindingType]) -> list[tuple[str, str]]:
    return [
        (" ".join(_KEY_NAMES.get(key, key) for key in binding.key.split(",")), binding.tooltip or binding.description)
        for binding in bindings
        if isinstance(binding, Binding) and binding.description
    ]


class HelpScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, pane_keys: Iterable[BindingType], other_keys: Iterable[BindingType]) -> None:
        super().__init__()
        self._sections = [
            Section(title, "\n".join(f"{keys:14} {meaning}" for keys, meaning in key_table(bindings)))
            for title, bindings in (("Keys", other_keys), ("In this pane", pane_keys))
        ]
        legend = (f"{MARKS[word].shape} {word:14} {meaning}" for word, meaning in _MEANINGS.items())
        self._sections.append(Section("Marks", "\n".join(legend)))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog -tall") as dialog:
            dialog.border_title, dialog.border_subtitle = "Help", "↑↓ scroll · Esc close"
            yield DetailPane()

    def on_mount(self) -> None:
        self.query_one(DetailPane).show("", self._sections)
