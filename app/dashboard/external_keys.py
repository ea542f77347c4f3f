"""The keys that hand the selection to something outside the dashboard: an editor, a viewer, the clipboard."""

from __future__ import annotations

from contextlib import suppress

from gatedeck.app.dashboard.action_runner import ActionRunner
from gatedeck.app.dashboard.host import Host
from gatedeck.app.dashboard.selection import assets_of, location_of, text_to_copy, worktree_of
from gatedeck.app.external import open_files, run_editor
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.board import MissionStatus
from gatedeck.widgets.view import Item
from textual.app import SuspendNotSupported


def _storage_of(app: Host, item: Item | None) -> api.Storage:
    return api.Storage(worktree_of(item) or app.workspace.root)


def edit(app: Host, item: Item | None) -> None:
    location = location_of(item)
    if location is None:
        app.tell("This has no file to edit.", True)
        return
    file, line = location
    with suppress(SuspendNotSupported), app.suspend():
        try:
            run_editor(_storage_of(app, item).contained(file), line)
        except GatedeckError as error:
            app.tell(str(error), True)
    app.reload()


def open_assets(app: Host, action_runner: ActionRunner, item: Item | None) -> None:
    storage = _storage_of(app, item)
    assets = assets_of(item)
    if assets:
        app.tell(f"Opening {', '.join(asset['name'] for asset in assets)}.")
    else:
        app.tell("This has no asset.", True)
    action_runner.in_thread(lambda cancel: open_files(storage.contained(asset["path"]) for asset in assets))


def copy(app: Host, action_runner: ActionRunner, item: Item | None) -> None:
    text = text_to_copy(item)
    app.copy_to_clipboard(text)
    action_runner.in_thread(lambda cancel: api.tmux.fill_buffer(text))
    if isinstance(item, MissionStatus):
        app.tell("Copied the graph, as Mermaid.")
    else:
        app.tell(f"Copied: {text}")
