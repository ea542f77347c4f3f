"""Shows the keys as they are currently bound, and what the state symbols mean."""

from collections.abc import Mapping, Sequence

from gatedeck.domain.model.views import Section
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.keys import key_names
from gatedeck.widgets.plan_pane import CRITICAL
from gatedeck.widgets.symbols import SYMBOLS
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen

_MEANINGS = {
    "passed": "holds for today's files",
    "needs you": "only a human can answer it",
    "stale": "its files or its definition changed since",
    "failed": "failed, or was rejected, on today's files",
    "pending": "not run or answered yet",
    "running": "a live process is running it",
    "accepted-risk": "unmet, and a human chose to go on",
    "unconfirmed": "another tool says that it passed",
    "error": "it cannot be judged",
    "blocked": "waits for another sub-mission",
    "sent back": "an agent that tried to stop with gates unmet",
    "gave up": "an agent that was let go with gates unmet",
}


def _key_line(binding: Binding) -> str:
    return f"{' '.join(key_names(binding)):10} {binding.tooltip or binding.description.capitalize()}"


class HelpScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, groups: Mapping[str, Sequence[Binding]]) -> None:
        super().__init__()
        keys = {title: Section(title, "\n".join(map(_key_line, bindings))) for title, bindings in groups.items()}
        legend = [f"{SYMBOLS[word].shape} {word:14} {meaning}" for word, meaning in _MEANINGS.items()]
        legend.append(f"{CRITICAL} {'critical':14} on the longest chain that is left")
        common = [keys.pop(title) for title in ("Everywhere", "Every list") if title in keys]
        palette = Section("", f"{'ctrl+p':10} Find any action, node, gate or decision")
        self._sections = [palette, *keys.values(), Section("Marks", "\n".join(legend)), *common]

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog -tall") as dialog:
            dialog.border_title = "Help"
            dialog.border_subtitle = "↑↓ scroll · Esc close"
            yield DetailPane()

    def on_mount(self) -> None:
        self.query_one(DetailPane).show("", self._sections)
