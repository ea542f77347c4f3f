"""`report`."""

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import exit_code
from gatedeck.domain.reports.render import format_for, render, write_report


class Report(Command):
    examples = ("gatedeck report | gh pr comment --body-file -", "gatedeck report SHOP -o /tmp/shop.html")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--format", help="markdown, html or a plugin's; default: by the ending of --output")
        parser.add_argument("-o", "--output", metavar="FILE", help="write here, not to stdout")
        parser.add_argument("--force", action="store_true", help="replace a file that is not an earlier report")

    def run(self) -> int:
        args, evaluation = self.args, self.workspace.evaluate()
        board = evaluation.covering(evaluation.find_all(args.target) if args.target else ())
        text = render(args.format or format_for(args.output or ""), evaluation, board)
        if args.output:
            write_report(os.path.join(args.directory, args.output), text, force=args.force)
            self.terminal.err.line(f"Wrote {args.output}.")
        if self.terminal.as_json:
            self.terminal.json(board.as_json() | {"report": text})
        elif not args.output:
            self.out.stream.write(text)
        return exit_code(board)
