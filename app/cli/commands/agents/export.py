"""The `export` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api


class Export(Command):
    examples = ("gatedeck export", "gatedeck export claude cursor", "gatedeck export --check  # in CI")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        tools = f"{', '.join(api.vendors_with_rules())} or all; default: those in use"
        parser.add_argument("tools", nargs="*", metavar="TOOL", help=tools)
        parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")

    def run(self) -> int:

        files = api.export(self.workspace, [tool.lower() for tool in self.args.tools], check=self.args.check)
        verb = "is out of date" if self.args.check else "is written"
        lines = (f"{file} {verb if differs else 'is up to date'}" for file, differs in files.items())
        self.terminal.result(
            {"files": list(files), "differing": [file for file in files if files[file]]}, "\n".join(lines)
        )
        return int(self.args.check and any(files.values()))
