"""The `report` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import exit_code
from gatedeck.domain import api


class Report(Command):
    examples = ("gatedeck report | gh pr comment --body-file -", "gatedeck report SHOP -o /tmp/shop.html")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--format", help="markdown, html or a plugin's; default: by the ending of --output")
        parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to stdout")
        parser.add_argument("--force", action="store_true", help="replace a file that is not an earlier report")

    def run(self) -> int:
        args = self.args
        output = os.path.join(args.directory, args.output) if args.output else ""
        made = api.report(self.workspace, args.target, format=args.format or "", output=output, force=args.force)
        if output:
            self.terminal.err.line(f"Wrote {args.output}.")
        if self.terminal.as_json:
            self.terminal.json(made.as_json())
        elif not output:
            self.out.stream.write(made.text)
        return exit_code(made.board)
