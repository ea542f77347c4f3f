"""The theme's styles for each tone. One unseen widget has them for all, since Textual works them out for each."""

from rich.style import Style
from textual.widget import Widget

_TONES = ("good", "bad", "warn", "busy", "you", "dim", "bold", "lit", "keyword", "string", "number")
# These colour a whole line.
_GROUNDS = ("cursor", "focused-cursor", "added", "removed", "heading", "found")


class Colours(Widget):
    COMPONENT_CLASSES = {f"tone-{tone}" for tone in (*_TONES, *_GROUNDS)}

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[str, Style] = {}

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._known = {}

    def of(self, name: str) -> Style:
        if name not in self._known:
            style = self.get_component_rich_style(f"tone-{name}", partial=name not in _GROUNDS) if name else Style()
            # Under NO_COLOR, Textual would make a colour grey, and so the loudest states the faintest.
            colour = Style(color=None if self.app.no_color else style.color)
            self._known[name] = style if name in _GROUNDS else style.without_color + colour
        return self._known[name]
