"""The base of the commands that show a human something, and then ask."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_confirmation
from gatedeck.app.cli.render import print_sections, state_span
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import EVIDENCE, PROMPT, REVIEW, RISK, Record
from gatedeck.widgets.symbols import BOLD, WARN

NOBODY_TO_ASK = "this asks first, and there is no terminal to ask at; add --confirm"


class DecisionCommand(Command):
    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--reason", default="", metavar="R", help="why; it stays on the record")
        add_confirmation(parser)

    def confirmed(self, evaluation: api.Evaluation, gate: Gate, question: str) -> tuple[api.Actor, str | None]:
        """Asks for confirmation. Gives the actor who decides, and the binding of what they were shown, if anything."""
        if self.args.confirm or not self.terminal.can_ask:
            actor = self.actor()
            api.as_human(evaluation.context(gate), actor, self.args.command_line)
            if not self.args.confirm:
                raise RefusedError(NOBODY_TO_ASK)
            return actor, None

        err = self.terminal.err
        if status := evaluation.board.gate(gate.id):
            err.line((gate.id, BOLD), "  ", state_span(status.state), f": {status.reason}")
        else:
            err.line((gate.id, BOLD))
        print_sections(err, api.explain_gate(evaluation, gate))
        err.line()
        if variable := api.agent_variable():
            err.line(
                (f"{variable} is set, as in an agent's shell. Only a human may answer; the record will note it.", WARN)
            )
        self.terminal.confirm(question)
        return self.actor(PROMPT), api.shown_binding(evaluation, gate)

    def apply_base_option(self) -> None:
        """Makes later evaluations compare against `--base`, as `verify` does."""
        if self.args.base:
            self.workspace = self.workspace.under(api.read_base_branch(self.workspace, self.args.base))

    def reason(self) -> str:
        if not self.args.reason.strip() and not self.terminal.can_ask:
            raise GatedeckError("say why, with --reason")
        return self.args.reason.strip() or self.terminal.ask("Why?")

    def show(self, record: Record) -> int:
        event = api.event_of(record)
        self.terminal.result(event.as_json(), event.summary)
        if record.kind in (EVIDENCE, RISK, REVIEW) and len(self.workspace.every_storage()) > 1:
            evaluation = self.workspace.evaluate()
            if status := evaluation.board.gate(record.subject):
                self.warn_if_elsewhere(status.gate, api.where_else(evaluation, status.gate))
        return 0


class HumanCommand(Command):
    def human(self, question: str) -> api.Actor:
        """Gives the actor, and asks first if it seems to be an agent.

        A human's tmux may have inherited an agent's variable.
        """
        if self.actor().is_human or not self.terminal.can_ask:
            return self.actor()
        self.terminal.confirm(question)
        return self.actor(PROMPT)
