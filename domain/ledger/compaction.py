"""Keeps the committed ledger to about one run a gate for each branch. The journal keeps them all."""

from functools import cached_property

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.ledger.reader import JOURNAL, Ledger
from gatedeck.domain.model.board import Board
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.records import RUN, Record, encode_record


class Compactor:
    def __init__(self, checkout: Checkout, ledger: Ledger) -> None:
        self._facts, self._ledger = checkout, ledger

    def _names(self, *words: str) -> set[str]:
        listed = self._facts.git.query(*words, "--", LEDGER) or ""
        return {line.rpartition("/")[2] for line in listed.split("\n")}

    @cached_property
    def _shared(self) -> set[str]:
        """Committed records that another branch may have too. Removing those would litter this one's diff."""
        tree = self._facts.tree
        committed = self._names("ls-tree", "-r", "--name-only", "HEAD") - {""}
        if not committed or not tree.branch or self._facts.default_branch.is_checked_out:
            return committed
        others = (
            f"--exclude={tree.branch}",
            "--branches",
            f"--exclude=*/{tree.branch}",
            "--exclude=*/HEAD",
            "--remotes",
        )
        added = ("log", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "HEAD", "--not", *others)
        return committed - self._names(*added)

    def _keep_only(self, run: Record) -> None:
        """Move the gate's other runs of this branch to the journal."""
        storage = self._facts.storage
        entries = self._ledger.entries(run.subject, RUN)
        others = [entry for entry in entries if entry.folder == LEDGER and entry.id != run.id]
        staying = {entry.binding for entry in others if entry.name in self._shared}
        for record in self._ledger.readable(entry for entry in others if entry.name not in self._shared):
            # A failure stays for as long as a pass that it overrules does.
            if not (record.failed and record.binding in staying and record.id not in run.supersedes):
                storage.write(f"{JOURNAL}/{record.file_name}", storage.read(f"{LEDGER}/{record.file_name}"))
                storage.remove(f"{LEDGER}/{record.file_name}")

    def settle(self, board: Board, just_run: set[str]) -> bool:
        """Put in the ledger the runs that the board rests on. True if one was only in the journal."""
        runs = [
            status.record
            for status in board.gates
            if status.record and status.run and not status.gate.notes.is_project_check
        ]
        local = {run.id for run in runs if self._is_local(run)}
        for run in runs:
            if run.id in local or run.subject in just_run:
                self._keep_only(self._share(run) if run.id in local else run)
        return bool(local)

    def _share(self, run: Record) -> Record:
        """Under a new name: another branch may have committed the old one, and git will not merge over a file."""
        fields = run._replace(
            sequence=self._ledger.last_sequence(run.subject) + 1, supersedes=[*run.supersedes, run.id]
        )
        record, content = encode_record({key: value for key, value in fields._asdict().items() if key != "id"})
        for folder in (JOURNAL, LEDGER):
            self._facts.storage.write(f"{folder}/{record.file_name}", content)
        return record

    def _is_local(self, run: Record) -> bool:
        return any(entry.id == run.id and entry.folder == JOURNAL for entry in self._ledger.entries(run.subject))
