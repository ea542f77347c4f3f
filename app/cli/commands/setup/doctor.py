"""The `doctor` command."""

from __future__ import annotations

from gatedeck.app.cli.command import Command
from gatedeck.app.settings import read_settings, settings_file
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.text import pluralize
from gatedeck.widgets.symbols import BAD, GOOD, WARN

_MARKS = {"ok": ("✓ ok", GOOD), "warning": ("? warning", WARN), "error": ("✗ error", BAD)}


class Doctor(Command):
    examples = ("gatedeck doctor",)

    def run(self) -> int:

        findings = list(api.doctor(self.workspace))
        try:
            read_settings()
            findings.append(api.Finding("settings", "ok", settings_file()))
        except GatedeckError as error:
            findings.append(api.Finding("settings", "error", str(error)))
        faults = sum(finding.state == "error" for finding in findings)
        if not self.terminal.as_json:
            self.out.table([(_MARKS[state], topic, text) for topic, state, text in findings], indent="")
        shown = {"ok": not faults, "findings": [finding._asdict() for finding in findings]}
        if faults:
            self.terminal.result(shown, f"{pluralize(faults, 'thing')} to fix.")
            return 1
        self.terminal.result(shown, "Nothing stands in the way.")
        return 0
