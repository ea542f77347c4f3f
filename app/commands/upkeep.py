"""`doctor` and `prune`."""

from argparse import ArgumentParser

from ...domain.actions.pruning import DEFAULT_DAYS, prune
from ...domain.errors import GatedeckError
from ...domain.words import counted
from ...widgets.marks import BAD, GOOD, WARN
from ..settings import read_settings, settings_file
from . import Command

_MARKS = {"ok": ("✓ ok", GOOD), "warning": ("? warning", WARN), "error": ("✗ error", BAD)}


class Doctor(Command):
    examples = ("gatedeck doctor",)

    def run(self) -> int:
        from ...domain.checkup import FAULT, OK, Finding, check_up

        findings = list(check_up(self.workspace))
        try:
            read_settings()
            findings.append(Finding("settings", OK, settings_file()))
        except GatedeckError as error:
            findings.append(Finding("settings", FAULT, str(error)))
        faults = sum(finding.state == FAULT for finding in findings)
        if not self.terminal.as_json:
            self.out.table([(_MARKS[state], topic, text) for topic, state, text in findings], indent="")
        shown = {"ok": not faults, "findings": [finding._asdict() for finding in findings]}
        self.terminal.result(shown, f"{counted(faults, 'thing')} to mend." if faults else "Nothing stands in the way.")
        return int(bool(faults))


class Prune(Command):
    examples = ("gatedeck prune --dry-run", "gatedeck prune --days 3")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        age = f"the age from which a log is old; default: {DEFAULT_DAYS}"
        parser.add_argument("--days", type=float, default=DEFAULT_DAYS, metavar="N", help=age)
        parser.add_argument("--dry-run", action="store_true", help="say what would go, and remove nothing")

    def run(self) -> int:
        runs, others = prune(self.workspace, days=self.args.days, dry_run=self.args.dry_run)
        count = len({path.rpartition("/")[2] for path in runs})
        old = counted(len(others), "old log or note", "old logs and notes")
        verb = "It would remove" if self.args.dry_run else "Removed"
        self.terminal.result(
            {"removed": not self.args.dry_run, "runs": runs, "others": others},
            f"{verb} {counted(count, 'superseded run')} and {old}.",
        )
        return 0
