"""The `why` command."""

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_problems, print_sections, state_span
from gatedeck.domain.history.events import event_of
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.work.context import MissionContext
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
            "files", nargs="*", metavar="FILE", help="say only which rule puts these in or out of scope"
        )

    def run(self) -> int:
        from gatedeck.domain.reports.explain import explain_gate, past_results

        evaluation = self.workspace.evaluate()
        gate = evaluation.gate(self.args.gate)
        status, context = evaluation.status(gate), evaluation.context(gate)
        self.warn_if_elsewhere(evaluation, gate)
        if self.args.files:
            return self._explain_files(gate, context)
        sections = explain_gate(evaluation, gate)
        if self.terminal.as_json:
            patterns = {key: [glob.text for glob in getattr(gate, key)] for key in ("paths", "exclude_paths")}
            self.terminal.json(
                {
                    "schema": 1,
                    **status.as_json(),
                    "definition": {"file": gate.file, "line": gate.line, **gate.spec},
                    "scope": patterns | {"files": list(context.tree.files(context.scope(gate)))},
                    "results": [event_of(record).as_json() for record in past_results(gate, context)],
                    "sections": [section._asdict() for section in sections],
                }
            )
        else:
            self.out.line(state_span(status.state), "  ", (gate.id, BOLD), f": {status.reason}")
            if status.has_a_remedy:
                self.out.line("next: ", (status.next or "", BUSY))
            print_sections(self.out, sections)
        print_problems(self.terminal.err, evaluation.board.errors)
        return 2 if evaluation.board.errors else 0

    def _explain_files(self, gate: Gate, context: MissionContext) -> int:
        from gatedeck.domain.work.scope_rules import rule_for

        here = os.path.realpath(self.args.directory)
        paths = [os.path.relpath(os.path.join(here, file), self.workspace.root) for file in self.args.files]
        rules = [(path, *rule_for(gate, context, path)) for path in paths]
        self.terminal.result(
            {
                "id": gate.id,
                "files": [{"path": path, "in_scope": inside, "rule": rule} for path, inside, rule in rules],
            },
            "\n".join(
                f"{path} is {'in' if inside else 'out of'} the scope of {gate.id}: {rule}"
                for path, inside, rule in rules
            ),
        )
        return 0
