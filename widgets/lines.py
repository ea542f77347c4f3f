"""The base of every pane: it draws only the lines that are visible, and draws users' text as text."""

from collections.abc import Iterable
from functools import cached_property

from gatedeck.domain.text import literal
from gatedeck.widgets.colours import Colours
from gatedeck.widgets.view import Span
from rich.segment import Segment
from rich.style import Style
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Lines(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_MAXIMIZE = True

    @cached_property
    def _tones(self) -> Colours:
        return self.app.screen_stack[0].query_one(Colours)

    def tone(self, name: str | Style) -> Style:
        return name if isinstance(name, Style) else self._tones.of(name)

    def strip(self, spans: Iterable[Span], ground: str = "") -> Strip:
        base, width = self.tone(ground) if ground else self.rich_style, self.scrollable_content_region.width
        drawn = Strip(
            Segment(literal(text[: width * 4 + 8]).expandtabs(4).replace("\n", " "), base + self.tone(tone))
            for text, tone in spans
        )
        if drawn.cell_length > width and drawn.crop(width).text.strip():
            drawn = Strip.join([drawn.crop(0, width - 1), Strip([Segment("…", base)])])
        return drawn.adjust_cell_length(width, base)
