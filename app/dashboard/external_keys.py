"""The keys that hand the selection to something outside the dashboard: an editor, a viewer, the clipboard."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from gatedeck.app.dashboard.action_runner import ActionRunner
from gatedeck.app.dashboard.host import Host
from gatedeck.app.dashboard.selection import assets_of, place_of, text_to_copy, worktree_of
from gatedeck.app.external import open_files, run_editor
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.board import MissionStatus
from gatedeck.widgets.view import Item
from textual.app import SuspendNotSupported

if TYPE_CHECKING:
    pass


def _storage_of(app: Host, item: Item | None) -> api.Storage:
    return api.Storage(worktree_of(item) or app.workspace.root)


def edit(app: Host, item: Item | None) -> None:
    if (place := place_of(item)) is None:
        app.tell("This has no file to edit.", True)
        return
    with suppress(SuspendNotSupported), app.suspend():
        try:
            run_editor(_storage_of(app, item).contained(place[0]), place[1])
        except GatedeckError as error:
            app.tell(str(error), True)
    app.reload()


def open_assets(app: Host, action_runner: ActionRunner, item: Item | None) -> None:
    storage, assets = _storage_of(app, item), assets_of(item)
    app.tell(f"Opening {', '.join(one['name'] for one in assets)}." if assets else "This has no asset.", not assets)
    action_runner.in_thread(lambda cancel: open_files(storage.contained(asset["path"]) for asset in assets))


def copy(app: Host, action_runner: ActionRunner, item: Item | None) -> None:
    text = text_to_copy(item)
    app.copy_to_clipboard(text)
    action_runner.in_thread(lambda cancel: api.tmux.fill_buffer(text))
    app.tell("Copied the graph, as Mermaid." if isinstance(item, MissionStatus) else f"Copied: {text}")
