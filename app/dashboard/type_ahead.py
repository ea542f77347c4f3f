"""Keys that are text and not commands: those typed into a filter, or ahead of what they are meant for."""

import time
from collections.abc import Callable
from itertools import takewhile

from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.key_bar import KeyBar
from gatedeck.widgets.row_list import RowList
from textual import events

# Keys that are further apart than this are no longer one piece of typing.
PAUSE_SECONDS = 0.3
_NEVER_TEXT = ("ctrl+c", "ctrl+q")


class TypeAhead:
    """It sees each event before the app does. An Input would not do: a later key could overtake its queue."""

    def __init__(self, key_bar: KeyBar, post: Callable[[events.Key], object]) -> None:
        self._key_bar, self._post = key_bar, post
        self._filtered: RowList | DetailPane | None = None
        # Until the first view is up, there is nothing that a key could be meant for.
        self._typed_ahead: list[events.Key] | None = []
        self._last_key = 0.0
        # Whether the typing that goes on was meant for a dialog that never came.
        self.is_astray = False

    def takes(self, event: events.Event) -> bool:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            return False
        self.is_astray &= time.monotonic() - self._last_key < PAUSE_SECONDS
        self._last_key = time.monotonic()
        if isinstance(event, events.Key) and event.key in _NEVER_TEXT:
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

    def release(self) -> None:
        held, self._typed_ahead = self._typed_ahead or [], None
        for key in held:
            self._post(events.Key(key.key, key.character))

    def drop_enter(self) -> bool:
        """One that was typed ahead, if there is one, and all that followed it."""
        held = self._typed_ahead or []
        self._typed_ahead = list(takewhile(lambda key: key.key != "enter", held))
        return len(self._typed_ahead) < len(held)

    def discard(self) -> None:
        self._typed_ahead, self.is_astray = None, True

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
