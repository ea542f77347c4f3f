"""The base of every pane: it draws only the lines that are visible, and draws users' text as text."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..domain.words import literal
from .view import Span

_TONES = ("good", "bad", "warn", "busy", "you", "dim", "bold", "keyword", "string", "number")
# These colour a whole line.
_GROUNDS = ("cursor", "added", "removed", "heading", "found")


class Lines(ScrollView, can_focus=True, inherit_bindings=False):
    COMPONENT_CLASSES = {f"tone-{tone}" for tone in (*_TONES, *_GROUNDS)}
    ALLOW_MAXIMIZE = True

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._tones: dict[str, Style] = {}

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tones = {}

    def tone(self, name: str | Style) -> Style:
        if isinstance(name, Style):
            return name
        if name not in self._tones:
            style = self.get_component_rich_style(f"tone-{name}", partial=name not in _GROUNDS) if name else Style()
            self._tones[name] = style if name in _GROUNDS else style.without_color + Style(color=style.color)
        return self._tones[name]

    def strip(self, spans: Iterable[Span], ground: str = "") -> Strip:
        base, width = self.tone(ground) if ground else self.rich_style, self.scrollable_content_region.width
        drawn = Strip(
            Segment(literal(text[: width * 4 + 8]).expandtabs(4).replace("\n", " "), base + self.tone(tone))
            for text, tone in spans
        )
        if drawn.cell_length > width and drawn.crop(width).text.strip():
            drawn = Strip.join([drawn.crop(0, width - 1), Strip([Segment("…", base)])])
        return drawn.adjust_cell_length(width, base)
