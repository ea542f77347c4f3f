"""The base class of every pane. It draws only the visible lines, and never interprets users' text as markup."""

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
    def _colours(self) -> Colours:
        return self.app.screen_stack[0].query_one(Colours)

    def _span_style(self, style: str | Style) -> Style:
        if isinstance(style, Style):
            return style
        return self._colours.style_named(style)

    def strip(self, spans: Iterable[Span], background: str = "") -> Strip:
        """Draws spans as one line of the pane's width. A line that is too long ends in an ellipsis."""
        base = self._span_style(background) if background else self.rich_style
        width = self.scrollable_content_region.width
        # Cutting long text first saves work. The limit is generous, because some characters have no width.
        max_characters = width * 4 + 8
        segments = []
        for text, style in spans:
            shown = literal(text[:max_characters]).expandtabs(4).replace("\n", " ")
            segments.append(Segment(shown, base + self._span_style(style)))
        drawn = Strip(segments)
        if drawn.cell_length > width and drawn.crop(width).text.strip():
            drawn = Strip.join([drawn.crop(0, width - 1), Strip([Segment("…", base)])])
        return drawn.adjust_cell_length(width, base)
