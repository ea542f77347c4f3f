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
        lines = []
        differing = []
        for file, differs in files.items():
            if differs:
                differing.append(file)
                lines.append(f"{file} {verb}")
            else:
                lines.append(f"{file} is up to date")
        self.terminal.result({"files": list(files), "differing": differing}, "\n".join(lines))
        if self.args.check and differing:
            return 1
        return 0
