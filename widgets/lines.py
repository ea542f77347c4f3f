"""The base of every pane: it draws only the lines that are visible, and draws users' text as text."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..domain.words import literal
from .view import Span


class Lines(ScrollView, can_focus=True, inherit_bindings=False):
    COMPONENT_CLASSES = {f"tone-{tone}" for tone in ("good", "bad", "warn", "busy", "you", "dim", "bold", "cursor")}
    ALLOW_MAXIMIZE = True

    def tone(self, name: str) -> Style:
        style = self.get_component_rich_style(f"tone-{name}", partial=name != "cursor")
        return style if name == "cursor" else style.without_color + Style(color=style.color)

    def strip(self, spans: Iterable[Span], base: Style | None = None) -> Strip:
        base, width = base or self.rich_style, self.scrollable_content_region.width
        drawn = Strip(
            Segment(literal(text).expandtabs(4).replace("\n", " "), base + self.tone(tone) if tone else base)
            for text, tone in spans
        )
        if drawn.cell_length > width and drawn.text[width:].strip():
            drawn = Strip.join([drawn.crop(0, width - 1), Strip([Segment("…", base)])])
        return drawn.adjust_cell_length(width, base)
