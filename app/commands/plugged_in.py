"""A command that a plugin adds."""

from ...domain import plugins
from . import Command


class PluggedIn(Command):
    def run(self) -> int:
        return int(plugins.call(self.args.plugin, lambda code: int(code or 0), self.workspace, self.args.words))
