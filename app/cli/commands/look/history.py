"""`history`."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_problems, print_sections
from gatedeck.app.cli.terminal import Span
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.history.revisions import changelog, read_revisions
from gatedeck.domain.history.timeline import KINDS, current_phase, history
from gatedeck.domain.model.views import Event
from gatedeck.domain.text import one_line, read_day
from gatedeck.widgets.symbols import BOLD, DIM, symbol_of


def _row(event: Event) -> list[Span]:
    shape, _, tone = symbol_of(event.state)
    return [(event.local_time, DIM), (shape, tone), event.kind, event.summary]


class History(Command):
    examples = (
        "gatedeck history -n 20",
        "gatedeck history SHOP/tests --kind run --since 2030-01-01 --json",
        "gatedeck history --diff 1.2.0 HEAD",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="only this mission, sub-mission or gate")
        parser.add_argument("--mission", "--gate", dest="about", metavar="ID", help="the same")
        parser.add_argument("--kind", action="append", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
        parser.add_argument("--actor", default="", metavar="NAME", help="only by those whose name holds this")
        parser.add_argument("--since", type=read_day, metavar="DATE")
        parser.add_argument("--until", type=read_day, metavar="DATE")
        parser.add_argument("-n", "--limit", type=int, metavar="N", help="only the newest N")
        other = parser.add_mutually_exclusive_group()
        other.add_argument(
            "--diff", nargs="+", metavar="A", help="compare the contract at two versions or git revisions"
        )
        other.add_argument("--changelog", action="store_true", help="print the revisions as a changelog")

    def _keeps(self, event: Event) -> bool:
        args = self.args
        day = event.local_time[:10] if args.since or args.until else ""
        return (
            (not args.kind or event.kind in args.kind)
            and args.actor.casefold() in event.actor.casefold()
            and (not args.since or day >= str(args.since))
            and (not args.until or "" < day <= str(args.until))
        )

    def run(self) -> int:
        args, ledger = self.args, self.workspace.ledger()
        if args.diff:
            return self._compare(*args.diff)
        if args.changelog:
            text = changelog(read_revisions(self.workspace))
            self.terminal.result({"changelog": text}, text)
            return 0
        events = history(self.workspace, ledger)
        if name := args.target or args.about:
            concerns = {subject for target in self.workspace.evaluate().find_all(name) for subject in target.subjects()}
            events = [event for event in events if event.subject in concerns]
        events, phase = list(filter(self._keeps, events))[: args.limit], current_phase(self.workspace)
        if self.terminal.as_json:
            self.terminal.json({"events": [event.as_json() for event in events], "phase": phase or None})
        else:
            self._print(events, phase)
        print_problems(self.terminal.err, list(ledger.problems.values()))
        return 2 if ledger.problems else 0

    def _print(self, events: list[Event], phase: str) -> None:
        if phase:
            self.out.line(("Phase: ", BOLD), one_line(phase, 160))
        if events:
            self.out.table([_row(event) for event in events], indent="")
        else:
            self.out.line("Nothing is on the record.")

    def _compare(self, old: str, new: str = ".", *more: str) -> int:
        from gatedeck.domain.model.amendments import differences, terms_diff
        from gatedeck.domain.model.views import DIFF, Section
        from gatedeck.domain.sources.mission_spec.versions import contract_at

        if more:
            raise GatedeckError("--diff takes one version or revision, or two")
        checkout = self.workspace.checkout()
        changes = list(differences(contract_at(checkout, old).terms, contract_at(checkout, new).terms))
        if self.terminal.as_json:
            self.terminal.json({"schema": 1, "changes": [change._asdict() for change in changes]})
        else:
            print_sections(
                self.out, [Section(f"From {old} to {new}", terms_diff(changes) or "The contract means the same.", DIFF)]
            )
        return 0
