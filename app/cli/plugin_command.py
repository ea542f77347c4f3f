"""Runs a command that a plugin adds."""

from __future__ import annotations

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class PluggedIn(Command):
    def run(self) -> int:
        return int(api.plugins.call(self.args.plugin, lambda code: int(code or 0), self.workspace, self.args.words))
