"""Looks up named styles in the theme.

One hidden widget does this for all the panes, because Textual computes component styles for each widget anew.
"""

from rich.style import Style
from textual.widget import Widget

_TEXT_STYLES = ("good", "bad", "warn", "busy", "you", "dim", "bold", "highlight", "keyword", "string", "number")
# These colour the background of a line, or of a word.
_BACKGROUNDS = ("cursor", "focused-cursor", "added", "removed", "heading", "found", "added-word", "removed-word")


class Colours(Widget):
    COMPONENT_CLASSES = {f"style-{name}" for name in (*_TEXT_STYLES, *_BACKGROUNDS)}

    def __init__(self) -> None:
        super().__init__()
        self._styles_by_name: dict[str, Style] = {}

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles_by_name = {}

    def style_named(self, name: str) -> Style:
        if name not in self._styles_by_name:
            self._styles_by_name[name] = self._read_style(name)
        return self._styles_by_name[name]

    def _read_style(self, name: str) -> Style:
        if name in _BACKGROUNDS:
            return self.get_component_rich_style(f"style-{name}", partial=False)
        style = Style()
        if name:
            style = self.get_component_rich_style(f"style-{name}", partial=True)
        # Under NO_COLOR, Textual would turn colours grey, which makes the most urgent states the faintest.
        colour = None if self.app.no_color else style.color
        return style.without_color + Style(color=colour)
