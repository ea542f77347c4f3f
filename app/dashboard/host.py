"""The interface that the dashboard's parts use to call the app."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from gatedeck.app.dashboard.type_ahead import TypeAhead
from gatedeck.domain import api
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.review import ReviewDraft, ReviewPage
from gatedeck.widgets.view import View

if TYPE_CHECKING:
    from gatedeck.widgets.form_dialog import Answer, Form


class Host(Protocol):
    view: View
    type_ahead: TypeAhead

    @property
    def workspace(self) -> api.Workspace: ...

    @property
    def marked(self) -> list[GateStatus]: ...

    @property
    def has_shown_selection(self) -> bool: ...

    def unmark(self, status: GateStatus | None) -> None: ...

    def later(self, callback: Callable[..., Any], *args: object) -> None: ...

    def tell(self, message: str, is_bad: bool = False) -> None: ...

    def ask(self, form: Form, on_answer: Callable[[Answer | None], None]) -> Awaitable[None]: ...

    def open_review(
        self,
        page: ReviewPage,
        save_draft: Callable[[ReviewDraft], None],
        complaint: str,
        on_choice: Callable[[str | None], None],
    ) -> Awaitable[None]: ...

    def go_to(self, name: str, row_key: str) -> None: ...

    def reload(self) -> None: ...

    def crash(self, error: Exception) -> None: ...

    def suspend(self) -> AbstractContextManager[None]: ...

    def copy_to_clipboard(self, text: str) -> None: ...
