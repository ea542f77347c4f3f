"""`approve`, `reject`, `accept-risk`, `evidence` and `decide`."""

import os
from argparse import ArgumentParser, ArgumentTypeError

from ...domain.actions import deciding
from ...domain.actor import PROMPT, Actor, agent_variable
from ...domain.bounds import read_number
from ...domain.errors import GatedeckError, RefusedError
from ...domain.evaluation import Evaluation
from ...domain.model import Gate
from ...domain.records import EVIDENCE, REVIEW, RISK, Record
from ...domain.timeline import event_of
from ...domain.words import read_day, shell_word
from ...widgets.marks import BOLD, WARN
from ..board_text import print_sections, state_span
from . import Command, add_confirmation, add_holder

_NOBODY_TO_ASK = "this asks first, and there is no terminal to ask at; add --confirm"


class Decision(Command):
    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--reason", default="", metavar="R", help="why; it stays on the record")
        add_confirmation(parser)

    def confirmed(self, evaluation: Evaluation, gate: Gate, question: str) -> tuple[Actor, str | None]:
        """Who decides, and over what they saw."""
        if self.args.confirm or not self.terminal.can_ask:
            actor = self.actor()
            deciding.as_human(evaluation.scene(gate), actor, self.args.command_line)
            if not self.args.confirm:
                raise RefusedError(_NOBODY_TO_ASK)
            return actor, None
        from ...domain.explanation import explain_gate

        err = self.terminal.err
        status = evaluation.board.gate(gate.id)
        err.line((gate.id, BOLD), *(("  ", state_span(status.state), f": {status.reason}") if status else ()))
        print_sections(err, explain_gate(evaluation, gate))
        err.line()
        if variable := agent_variable():
            err.line(
                (f"{variable} is set, as in an agent's shell. Only a human may answer; the record will note it.", WARN)
            )
        self.terminal.confirm(question)
        return self.actor(PROMPT), deciding.shown_binding(evaluation, gate)

    def look_as_verify_does(self) -> None:
        if self.args.base:
            from ...domain.actions.verifying import audit_of

            self.workspace = self.workspace.under(audit_of(self.workspace, self.args.base))

    def reason(self) -> str:
        if not self.args.reason.strip() and not self.terminal.can_ask:
            raise GatedeckError("say why, with --reason")
        return self.args.reason.strip() or self.terminal.ask("Why?")

    def show(self, record: Record) -> int:
        event = event_of(record)
        self.terminal.result(event.as_json(), event.summary)
        if record.kind in (EVIDENCE, RISK, REVIEW) and self.workspace.every_storage()[1:]:
            evaluation = self.workspace.evaluate()
            if status := evaluation.board.gate(record.subject):
                self.warn_if_elsewhere(evaluation, status.gate)
        return 0


class Approve(Decision):
    examples = ("gatedeck approve SHOP", 'gatedeck approve SHOP --reason "The fences are right" --confirm')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, for its plan; or a judgment")
        parser.add_argument("--base", metavar="REF", help="approve what `verify --base REF` finds changed")
        Decision.arguments(parser)

    def run(self) -> int:
        self.look_as_verify_does()
        evaluation = self.workspace.evaluate()
        gate = deciding.decided_gate(evaluation, self.args.target)
        actor, seen = self.confirmed(evaluation, gate, f"Approve {gate.id}?")
        return self.show(
            deciding.approve(self.workspace, self.args.target, reason=self.args.reason, actor=actor, seen=seen)
        )


class Reject(Decision):
    examples = ('gatedeck reject SHOP --reason "The tests must cover prices"',)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, for its plan; a judgment; or an accepted risk's gate")
        Decision.arguments(parser)

    def run(self) -> int:
        evaluation = self.workspace.evaluate()
        gate = deciding.decided_gate(evaluation, self.args.target)
        actor, seen = self.confirmed(evaluation, gate, f"Reject {gate.id}?")
        return self.show(
            deciding.reject(self.workspace, self.args.target, reason=self.reason(), actor=actor, seen=seen)
        )


class AcceptRisk(Decision):
    examples = ('gatedeck accept-risk SHOP/tests --reason "The sandbox is down" --until 2030-01-31',)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("gate")
        parser.add_argument("--until", type=read_day, metavar="DATE", help="for any content, through this day")
        parser.add_argument("--base", metavar="REF", help="accept what `verify --base REF` finds out of bounds")
        Decision.arguments(parser)

    def run(self) -> int:
        self.look_as_verify_does()
        evaluation, until = self.workspace.evaluate(), self.args.until
        gate = evaluation.gate(self.args.gate)
        span = f"through {until}" if until else "for today's content"
        actor, seen = self.confirmed(evaluation, gate, f"Let work go on despite {gate.id}, {span}?")
        self.show(
            deciding.accept_risk(self.workspace, gate.id, reason=self.reason(), until=until, actor=actor, seen=seen)
        )
        title = f"Accept the risk of {gate.id}"
        self.terminal.err.line(
            f"To draft a decision record of it: gatedeck decide {shell_word(title)} --gate {shell_word(gate.id)}"
        )
        return 0


def _value(text: str) -> float:
    if (value := read_number(text)) is None:
        raise ArgumentTypeError("it must be a number, true or false")
    return value


class Evidence(Decision):
    examples = (
        'gatedeck evidence layering --text "No route imports the database; I searched for `db`"',
        'gatedeck evidence layout --text "Readable at 320 px" --asset /tmp/cart.png',
        "gatedeck evidence MF-014-D/test_coverage --value 91",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("gate")
        parser.add_argument("--text", default="", metavar="T", help="what was looked at, and what was found")
        parser.add_argument(
            "--asset", action="append", default=[], metavar="FILE", help="attach a file; it is committed"
        )
        parser.add_argument("--fail", action="store_true", help="the answer is no")
        parser.add_argument("--value", type=_value, metavar="N", help="for a metric that nothing measures")
        parser.add_argument("--adopt", action="store_true", help="as a human, vouch for another tool's pass")
        add_confirmation(parser)
        add_holder(parser)

    def run(self) -> int:
        args, name = self.args, self.args.gate
        actor, seen = self.actor(), None
        if not actor.is_human and self.terminal.can_ask:
            evaluation = self.workspace.evaluate()
            if deciding.is_for_a_human(gate := evaluation.gate(name), args.adopt):
                actor, seen = self.confirmed(evaluation, gate, f"Record this as your own judgment of {gate.id}?")
        assets = [os.path.join(args.directory, path) for path in args.asset]
        record = deciding.give_evidence(
            self.workspace,
            name,
            text=args.text,
            assets=assets,
            fail=args.fail,
            adopt=args.adopt,
            value=args.value,
            actor=actor,
            seen=seen,
        )
        return self.show(record) or int(record.failed and not args.fail)


class Decide(Decision):
    examples = (
        'gatedeck decide "Keep totals in cents" --edit',
        'gatedeck decide "Ship without the sandbox" --gate tests',
        "gatedeck decide --accept MDR-004 --supersedes MDR-001",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("title", nargs="?", help="of a new draft")
        what.add_argument("--accept", metavar="MDR", help="as a human, make it Active")
        what.add_argument("--deprecate", metavar="MDR", help="as a human, withdraw it")
        parser.add_argument("--supersedes", default="", metavar="MDR", help="with --accept: the one that it replaces")
        for section in ("context", "decision", "rationale"):
            parser.add_argument(f"--{section}", default="", metavar="TEXT")
        parser.add_argument("--gate", help="begin the context with this gate's state, risk or plan change")
        parser.add_argument("--edit", action="store_true", help="open the draft in your editor")
        Decision.arguments(parser)
        add_holder(parser)

    def run(self) -> int:
        from ...domain.actions.drafting import decide

        args = self.args
        if args.supersedes and not args.accept:
            raise GatedeckError("--supersedes goes with --accept")
        if args.title is None:
            return self._rule()
        texts = {key: getattr(args, key) for key in ("context", "decision", "rationale", "gate")}
        draft = decide(self.workspace, args.title, actor=self.actor(), **texts)
        self.terminal.result({"id": draft.id, "file": draft.file, "status": draft.status}, f"Drafted {draft.file}")
        if args.edit and self.terminal.can_ask:
            from ..outside import run_editor

            run_editor(self.workspace.storage.path(draft.file), None)
        return 0

    def _rule(self) -> int:
        from ...domain.actions.drafting import ACTIVE, DEPRECATED, rule_on
        from ...domain.decisions import find_decision

        args, actor = self.args, self.actor()
        found = find_decision(self.workspace.storage, args.accept or args.deprecate)
        status = ACTIVE if args.accept else DEPRECATED
        if self.terminal.can_ask and not args.confirm:
            self.terminal.err.line(found.text)
            self.terminal.confirm(f"Make {found.id} {status}?")
            actor = self.actor(PROMPT)
        elif actor.is_human and not args.confirm:
            raise RefusedError(_NOBODY_TO_ASK)
        record = rule_on(
            self.workspace,
            found.file,
            status,
            supersedes=args.supersedes,
            reason=args.reason,
            actor=actor,
            seen=found.text,
        )
        return self.show(record)
