"""Handles keys that are text and not commands: those typed into a filter, or typed before a dialog opens."""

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
    """Sees each event before the app does. An Input would not do, because a later key could overtake its queue."""

    def __init__(self, key_bar: KeyBar, post: Callable[[events.Key], object]) -> None:
        self._key_bar = key_bar
        self._post = post
        self._filtered_pane: RowList | DetailPane | None = None
        # None means that keys are not being buffered. They are at first, since they need a view to act on.
        self._typed_ahead: list[events.Key] | None = []
        self._last_key_time = 0.0
        # True while the user goes on typing for a dialog that never opened. Those keys start no action.
        self.is_discarding = False

    def takes(self, event: events.Event) -> bool:
        """Buffers the event or types it into a filter. Returns False if the app should handle it instead."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            return False
        if time.monotonic() - self._last_key_time >= PAUSE_SECONDS:
            self.is_discarding = False
        self._last_key_time = time.monotonic()
        if isinstance(event, events.Key) and event.key in _NEVER_TEXT:
            return False
        if self._typed_ahead is not None and isinstance(event, events.Key):
            self._typed_ahead.append(event)
        elif self._filtered_pane:
            self._type_filter(self._filtered_pane, event)
        else:
            return False
        return True

    def start_buffering(self) -> None:
        """Saves the keys that are typed from now on, because they are meant for a dialog that is about to open."""
        self._typed_ahead = self._typed_ahead or []

    def replay(self) -> None:
        buffered = self._typed_ahead or []
        self._typed_ahead = None
        for key in buffered:
            self._post(events.Key(key.key, key.character))

    def drop_enter(self) -> bool:
        """Drops the first buffered Enter and all the keys after it. Returns whether there was one."""
        buffered = self._typed_ahead or []
        self._typed_ahead = list(takewhile(lambda key: key.key != "enter", buffered))
        return len(self._typed_ahead) < len(buffered)

    def discard(self) -> None:
        self._typed_ahead = None
        self.is_discarding = True

    def begin_filter(self, pane: RowList | DetailPane) -> None:
        self._filtered_pane = pane
        self._key_bar.show_typing(pane.filter)

    def _type_filter(self, pane: RowList | DetailPane, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key):
            key, text = event.key, event.character or ""
        else:
            key, text = "", event.text
        if key in ("escape", "ctrl+u"):
            pane.set_filter("")
        elif key == "backspace":
            pane.set_filter(pane.filter[:-1])
        else:
            pane.set_filter(pane.filter + "".join(filter(str.isprintable, text)))
        if key in ("enter", "escape", "down", "up", "tab"):
            self._filtered_pane = None
            self._key_bar.show_typing(None)
        else:
            self._key_bar.show_typing(pane.filter)
