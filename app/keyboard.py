"""Keys that are text and not commands: those typed into a filter, or ahead of a dialog."""

from collections.abc import Callable

from textual import events

from ..widgets.detail_pane import DetailPane
from ..widgets.key_bar import KeyBar
from ..widgets.row_list import RowList


class Keyboard:
    """It sees each event before the app does. An Input would not do: a later key could overtake its queue."""

    def __init__(self, key_bar: KeyBar, post: Callable[[events.Key], object]) -> None:
        self._key_bar, self._post = key_bar, post
        self._filtered: RowList | DetailPane | None = None
        self._typed_ahead: list[events.Key] | None = None

    def takes(self, event: events.Event) -> bool:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            return False
        if self._typed_ahead is not None and isinstance(event, events.Key):
            self._typed_ahead.append(event)
        elif self._filtered:
            self._type_filter(self._filtered, event)
        else:
            return False
        return True

    def hold(self) -> None:
        """What is typed before a dialog is up is meant for it."""
        self._typed_ahead = self._typed_ahead or []

    def release(self, replay: bool) -> None:
        held, self._typed_ahead = self._typed_ahead or [], None
        for key in held if replay else ():
            self._post(events.Key(key.key, key.character))

    def begin_filter(self, pane: RowList | DetailPane) -> None:
        self._filtered = pane
        self._key_bar.show_typing(pane.filter)

    def _type_filter(self, pane: RowList | DetailPane, event: events.Key | events.Paste) -> None:
        key, text = (event.key, event.character or "") if isinstance(event, events.Key) else ("", event.text)
        edits = {"escape": "", "ctrl+u": "", "backspace": pane.filter[:-1]}
        pane.set_filter(edits.get(key, pane.filter + "".join(filter(str.isprintable, text))))
        if key in ("enter", "escape", "down", "up", "tab"):
            self._filtered = None
        self._key_bar.show_typing(pane.filter if self._filtered else None)
