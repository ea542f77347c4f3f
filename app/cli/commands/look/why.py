"""The `why` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_sections, state_span
from gatedeck.domain import api
from gatedeck.widgets.symbols import BOLD, BUSY


class Why(Command):
    examples = (
        "gatedeck why models/unit",
        "gatedeck why plan  # what changed since its approval",
        "gatedeck why root/test src/a.rs",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("gate", help="its id, or any tail of it that is unambiguous")
        parser.add_argument(
            "files", nargs="*", metavar="FILE", help="say only whether the gate covers these, and by which rule"
        )

    def run(self) -> int:
        if self.args.files:
            return self._explain_files()
        found = api.why(self.workspace, self.args.gate)
        status = found.status
        self.warn_if_elsewhere(status.gate, found.other_location)
        if self.terminal.as_json:
            self.terminal.result(found.as_json())
        else:
            self.out.line(state_span(status.state), "  ", (status.id, BOLD), f": {status.reason}")
            if status.has_a_remedy:
                self.out.line("next: ", (status.next or "", BUSY))
            print_sections(self.out, found.sections)
        return self.report_errors(found.errors)

    def _explain_files(self) -> int:
        here = os.path.realpath(self.args.directory)
        paths = [os.path.relpath(os.path.join(here, file), self.workspace.root) for file in self.args.files]
        gate, rules = api.scope_rules(self.workspace, self.args.gate, paths)
        lines = []
        for path, inside, rule in rules:
            lines.append(f"{gate.id} {'covers' if inside else 'does not cover'} {path}: {rule}")
        self.terminal.result({"id": gate.id, "files": [rule._asdict() for rule in rules]}, "\n".join(lines))
        return 0
