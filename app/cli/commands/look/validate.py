"""The `validate` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_problems
from gatedeck.domain import api
from gatedeck.domain.text import pluralize


class Validate(Command):
    examples = ("gatedeck validate", "gatedeck validate --strict")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("mission", nargs="?", help="leave out the other missions' files")
        parser.add_argument("--strict", action="store_true", help="fail on warnings too")

    def run(self) -> int:

        problems = api.validate(self.workspace, self.args.mission)
        errors = sum(problem.severity == "error" for problem in problems)
        if errors:
            code = 2
        elif problems and self.args.strict:
            code = 1
        else:
            code = 0
        if not self.terminal.as_json:
            print_problems(self.out, problems)
        summary = "No problems."
        if problems:
            summary = f"{pluralize(errors, 'error')}, {pluralize(len(problems) - errors, 'warning')}."
        self.terminal.result({"valid": not code, "problems": [problem._asdict() for problem in problems]}, summary)
        return code
