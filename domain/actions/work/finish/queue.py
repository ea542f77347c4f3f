"""The merge queue. It checks a batch of branches at once, and halves a batch that fails to find the branch at fault."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.actions.work.finish.candidate import Candidate, Choices, ConflictError, Verdict
from gatedeck.domain.actions.work.finish.checks import MergeChecker, MergedChecks
from gatedeck.domain.actions.work.finish.tidy import tidy_up
from gatedeck.domain.checkouts.prepare import SetupError
from gatedeck.domain.checkouts.private import private_checkout
from gatedeck.domain.checkouts.update import BranchMovedError, move_branch, refuse_if_in_the_way
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.git.merge import Merger
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.board import Board
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.text import join_first
from gatedeck.domain.workspace import Workspace

# How often a batch is checked again because somebody else moved the target meanwhile.
_MOST_RETRIES = 3
_RECORDS_MESSAGE = "Record the completion"


class FinishResult(NamedTuple):
    """`summary` is empty if the work is not finished. `error`, or else `board.unmet`, then says why."""

    summary: str
    board: Board
    outcomes: Sequence[Outcome]
    merge: str = ""
    branch: str = ""
    error: GatedeckError | None = None
    into: str = ""
    # The address of its pull request, if it went by one.
    pull_request: str = ""
    # The agent that has been told to fix what failed on the merged files.
    told: str = ""


def refused(branch: str, error: GatedeckError) -> FinishResult:
    return FinishResult("", Board(), (), branch=branch, error=error)


class MergeQueue:
    """Merges candidates that have the same target."""

    def __init__(self, workspace: Workspace, into: str, choices: Choices, options: RunOptions) -> None:
        self._workspace, self._into, self._choices, self._options = workspace, into, choices, options
        self._git, self._prefix = workspace.git, workspace.git.layout.prefix
        self._waiting: deque[list[Candidate]] = deque()
        self._retries = 0
        self.results: dict[str, FinishResult] = {}

    def run(self, candidates: Sequence[Candidate]) -> None:
        self._waiting.append(list(candidates))
        while self._waiting:
            batch = self._waiting.popleft()
            try:
                self._try(batch)
            except BranchMovedError as error:
                self._retries += 1
                if self._retries > _MOST_RETRIES:
                    self._refuse(batch, error)
                else:
                    self._waiting.appendleft(self._undecided(batch))
            except GatedeckError as error:
                self._refuse(batch, error)

    def _undecided(self, batch: Sequence[Candidate]) -> list[Candidate]:
        waiting = [candidate for later in self._waiting for candidate in later]
        return [one for one in batch if one.branch not in self.results and one not in waiting]

    def _refuse(self, batch: Sequence[Candidate], error: GatedeckError) -> None:
        for candidate in self._undecided(batch):
            self.results[candidate.branch] = refused(candidate.branch, error)

    def _blame(self, batch: Sequence[Candidate], result: FinishResult) -> None:
        if self._options.cancel and self._options.cancel.is_set():
            raise RefusedError("cancelled; nothing more is merged")
        if len(batch) == 1:
            self.results[batch[0].branch] = result._replace(branch=batch[0].branch)
        else:
            middle = len(batch) // 2
            self._waiting.extendleft([list(batch[middle:]), list(batch[:middle])])

    def _copied(self, batch: Sequence[Candidate]) -> dict[str, str]:
        return {self._prefix + path: blob for candidate in batch for path, blob in candidate.carried.items()}

    def _trial_merge(self, batch: Sequence[Candidate], target: str) -> tuple[list[Candidate], str]:
        """Merges those that have no conflict. One that conflicts only with another in the batch waits for its fate."""
        merger, commit = Merger(self._git), target
        merged: list[Candidate] = []
        later: list[Candidate] = []
        for candidate in batch:
            tree, conflicts = merger.merge(commit, candidate.commit)
            if conflicts and commit != target:
                later.append(candidate)
                continue
            try:
                if conflicts:
                    remedy = f"merge {self._into} into {candidate.branch} yourself, and finish again"
                    raise ConflictError(conflicts, remedy)
                trial = merger.commit(tree, [commit, candidate.commit], f"Merge {candidate.branch}")
                refuse_if_in_the_way(self._git, self._into, target, trial, self._copied([*merged, candidate]))
            except RefusedError as error:
                self.results[candidate.branch] = refused(candidate.branch, error)
                continue
            merged.append(candidate)
            commit = trial
        if later:
            self._waiting.appendleft(later)
        return merged, commit

    def _try(self, batch: Sequence[Candidate]) -> None:
        target = self._git.commit(f"refs/heads/{self._into}")
        batch, trial = self._trial_merge(batch, target)
        if not batch:
            return
        try:
            with private_checkout(self._workspace) as private:
                checker = MergeChecker(private, batch, target, self._choices.actor, self._options)
                checks = checker.check(trial)
            # From these, the queue learns that the target needs a fix.
            self._workspace.storage.write_all(checker.failures_on_target)
        except SetupError as error:
            self._blame(batch, refused("", error))
            return
        if not checks.board.done:
            self._blame(batch, FinishResult("", checks.board, checks.outcomes))
            return
        verdicts = [self._judge(candidate, checks) for candidate in batch]
        if any(verdict.completion is None for verdict in verdicts):
            # The others were checked together with it, so they must be checked again without it.
            self._waiting.appendleft(self._undecided(batch))
            return
        self._land(dict(zip(batch, verdicts, strict=True)), target, trial, checks)

    def _judge(self, candidate: Candidate, checks: MergedChecks) -> Verdict:
        try:
            verdict = candidate.judge(checks.statuses)
        except RefusedError as error:
            self.results[candidate.branch] = refused(candidate.branch, error)
            return Verdict(Board())
        if verdict.completion is None:
            self.results[candidate.branch] = FinishResult("", verdict.board, checks.outcomes, branch=candidate.branch)
        return verdict

    def _with_records(self, merger: Merger, candidate: Candidate, records: Mapping[str, bytes]) -> str:
        """A rebase drops merge commits, so the records get a commit of their own on top of the work."""
        entries = candidate.metadata | merger.store({self._prefix + path: text for path, text in records.items()})
        if not entries:
            return candidate.tip
        return merger.commit(merger.tree_with(candidate.tip, entries), [candidate.tip], _RECORDS_MESSAGE)

    def _merge(self, merger: Merger, candidate: Candidate, work: str, target: str) -> str:
        """Makes the target's next commit, in the way that the project's `merge` asks for."""
        method, tree = candidate.evaluation.project.notes.merge_method, merger.merge(target, work).tree
        title = "" if candidate.mission.notes.is_permanent else " ".join(candidate.owner.title.split())
        if method in ("merge", "pull-request"):
            return merger.commit(tree, [target, work], ": ".join(filter(None, [f"Merge {candidate.branch}", title])))
        if method == "rebase":
            rebased = merger.rebase(work, target)
            # A branch that has resolved conflicts in a merge cannot be replayed, so it is squashed.
            if rebased and merger.tree_of(rebased) == tree:
                return rebased
        subjects = merger.subjects(candidate.tip, target)
        if len(subjects) == 1:
            [only] = merger.own_commits(candidate.tip, target, "--no-merges")
            return merger.commit(tree, [target], merger.message_of(only))
        listed = "".join(f"- {subject}\n" for subject in subjects)
        return merger.commit(tree, [target], f"{title or candidate.branch}\n\n{listed}")

    def _land(self, verdicts: Mapping[Candidate, Verdict], target: str, trial: str, checks: MergedChecks) -> None:
        merger, commit = Merger(self._git, is_trial=False), target
        is_ledger_ignored = self._git.is_ignored(f"{LEDGER}/record.json")
        local_files, made = dict(checks.local_passes), {}
        for position, (candidate, verdict) in enumerate(verdicts.items(), 1):
            records = dict(checks.passes) if position == len(verdicts) else {}
            for record, content, is_local in verdict.records:
                if is_local:
                    local_files[f"{JOURNAL}/{record.file_name}"] = content
                else:
                    records[f"{LEDGER}/{record.file_name}"] = content
            if is_ledger_ignored:
                local_files |= records
                records = {}
            work = self._with_records(merger, candidate, records)
            commit = self._merge(merger, candidate, work, commit)
            made[candidate] = (work, commit)
        unchecked = [path for path in merger.changed_paths(trial, commit) if not path.startswith(self._prefix + LEDGER)]
        if unchecked:
            raise RefusedError(f"the merge differs from the one that was checked, in {join_first(unchecked)}")
        move_branch(self._git, self._into, target, commit, self._copied(list(verdicts)))
        for candidate, verdict in verdicts.items():
            work, merge = made[candidate]
            assert verdict.completion
            after = tidy_up(
                self._workspace, candidate, commit, self._choices.keep, work, verdict.completion, local_files
            )
            summary = f"Merged {candidate.branch} into {self._into}, as {merge[:12]}. {after}".strip()
            self.results[candidate.branch] = FinishResult(
                summary, verdict.board, checks.outcomes, merge, candidate.branch
            )
