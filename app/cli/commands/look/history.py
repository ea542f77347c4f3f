"""The `history` command."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Sequence

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_sections
from gatedeck.app.cli.terminal import Span
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.amendments import terms_diff
from gatedeck.domain.model.views import DIFF, Event, Section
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
        parser.add_argument(
            "--kind", action="append", choices=api.EVENT_KINDS, metavar="KIND", help=", ".join(api.EVENT_KINDS)
        )
        parser.add_argument("--actor", default="", metavar="NAME", help="only by those whose name holds this")
        parser.add_argument("--since", type=read_day, metavar="DATE")
        parser.add_argument("--until", type=read_day, metavar="DATE")
        parser.add_argument("-n", "--limit", type=int, metavar="N", help="only the newest N")
        other = parser.add_mutually_exclusive_group()
        other.add_argument(
            "--diff", nargs="+", metavar="A", help="compare the contract at two versions or git revisions"
        )
        other.add_argument("--changelog", action="store_true", help="print the revisions as a changelog")

    def run(self) -> int:
        args = self.args
        if args.diff:
            return self._compare(*args.diff)
        if args.changelog:
            text = api.changelog(api.read_revisions(self.workspace))
            self.terminal.result({"changelog": text}, text)
            return 0
        wanted = api.HistoryFilter(
            args.target or args.about or "", args.kind or (), args.actor, args.since, args.until, args.limit
        )
        found = api.timeline(self.workspace, wanted)
        if self.terminal.as_json:
            self.terminal.json(found.as_json())
        else:
            self._print(found.events, found.phase)
        return self.report_errors(found.errors)

    def _print(self, events: Sequence[Event], phase: str) -> None:
        if phase:
            self.out.line(("Phase: ", BOLD), one_line(phase, 160))
        if events:
            self.out.table([_row(event) for event in events], indent="")
        else:
            self.out.line("Nothing is on the record.")

    def _compare(self, old: str, new: str = ".", *more: str) -> int:

        if more:
            raise GatedeckError("--diff takes one version or revision, or two")
        changes = api.compare_contracts(self.workspace, old, new)
        if self.terminal.as_json:
            self.terminal.json({"schema": 1, "changes": [change._asdict() for change in changes]})
        else:
            print_sections(
                self.out, [Section(f"From {old} to {new}", terms_diff(changes) or "The contract means the same.", DIFF)]
            )
        return 0
