"""The `snapshot` command."""

from __future__ import annotations

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class Snapshot(Command):
    examples = ("gatedeck snapshot",)

    def run(self) -> int:
        kept = api.snapshot(self.workspace)
        message = f"Kept as {kept.file}" if kept.is_new else f"{kept.file} has this content already."
        self.terminal.result(kept._asdict(), message)
        return 0
