"""A command that a plugin adds."""

from gatedeck.app.cli.command import Command
from gatedeck.domain import plugins


class PluggedIn(Command):
    def run(self) -> int:
        return int(plugins.call(self.args.plugin, lambda code: int(code or 0), self.workspace, self.args.words))
