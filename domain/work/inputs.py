"""All that one evaluation goes by, and what is worked out from it once for every mission."""

from collections.abc import Sequence
from functools import cached_property

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.ledger.work_state import read_work_state
from gatedeck.domain.ledger.worktrees import Worktree
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Definitions, Mission
from gatedeck.domain.model.pending_merge import PendingMerge
from gatedeck.domain.model.records import BINDING_LENGTH, COMPLETION, START
from gatedeck.domain.model.reviewers import Reviewers
from gatedeck.domain.work.base import Base, bring_up_to_date, find_base
from gatedeck.domain.work.base_definitions import definitions_at_base
from gatedeck.domain.work.closing import closing_completion, has_closed, retire_closed_rounds
from gatedeck.domain.work.first_notes import first_notes
from gatedeck.domain.work.notes import BETWEEN_SESSIONS, BranchNote, Notes, WorkNote, read_notes


class Inputs:
    def __init__(
        self,
        checkout: Checkout,
        ledger: Ledger,
        definitions: Definitions,
        elsewhere: Sequence[Worktree],
        *,
        shared: bool = False,
        pending_merge: PendingMerge | None = None,
    ) -> None:
        """With `shared`, the workspace is judged as a fresh clone would judge it."""
        self.checkout, self.ledger, self.definitions = checkout, ledger, definitions
        self.elsewhere, self.shared, self.pending_merge = elsewhere, shared, pending_merge
        for mission in definitions.work:
            retire_closed_rounds(mission, ledger, checkout)

    @cached_property
    def all_reviewers(self) -> Reviewers:
        """Those who decide where a mission lists nobody: all that the base lists, or else all that are listed now."""
        for missions in (self.base_missions.values(), self.definitions.missions):
            joint = Reviewers.joint(Reviewers.of(mission.terms.get(mission.id, {})) for mission in missions)
            if joint.keys:
                break
        return joint

    # The base

    @cached_property
    def _stored_notes(self) -> Notes | None:
        if self.shared or self.checkout.base_branch:
            return None
        return read_notes(self.checkout)

    def forget_notes(self) -> None:
        """Has the notes, and all that follows from them, read again."""
        worked_out = [name for name, value in vars(Inputs).items() if isinstance(value, cached_property)]
        for name in worked_out:
            vars(self).pop(name, None)

    @property
    def has_notes(self) -> bool:
        return self._stored_notes is not None

    @cached_property
    def last_notes(self) -> Notes | None:
        """The notes as they were last written. None if there are none, and this clone cannot work them out."""
        if self.checkout.base_branch:
            return Notes(WorkNote(), BranchNote(self.checkout.target.tip, self.checkout.target.tip))
        if self._stored_notes:
            return self._stored_notes
        missions = [mission for mission in self.definitions.work if not self._recorded_outcome(mission)]
        entries = (
            entry
            for mission in missions
            for owner in mission.owners
            for entry in self.ledger.entries(owner.id, START)[:1]
        )
        files = [mission.file for mission in self.definitions.missions if mission.notes.format]
        files += [gate.file for gate in self.definitions.folder_gates]
        return first_notes(self.checkout, list(self.ledger.readable(entries)), sorted(set(files)))

    @cached_property
    def notes(self) -> Notes | None:
        if self.last_notes is None:
            return None
        return bring_up_to_date(
            self.last_notes, self.checkout, is_work=self.last_notes.work.activity != BETWEEN_SESSIONS
        )

    @cached_property
    def base(self) -> Base:
        if self.notes is None:
            return Base("this clone lacks the commit at which the work was started; fetch the whole history", None)
        return find_base(self.checkout, self.notes)

    @cached_property
    def changed_files(self) -> Changes:
        """The change without its metadata. It is empty, too, where the change is unknown."""
        return {path: pair for path, pair in (self.base.changes or {}).items() if path not in self.checkout.metadata}

    @cached_property
    def known_changes(self) -> Changes:
        """The change; or, where there is no base to find it by, at least what is uncommitted."""
        if self.base.changes is None:
            return self.checkout.tree.dirty
        return self.base.changes

    @cached_property
    def excused_untracked(self) -> set[str]:
        """The files that git does not have and that the work has not touched. No record names them."""
        excused = self._stored_notes.work.excused if self._stored_notes else {}
        return {path for path, (old, now) in self.checkout.tree.dirty.items() if not old and excused.get(path) == now}

    def is_in_base(self, record_id: str) -> bool:
        """Whether a completion, closing, approval, baseline, grant or review is older than the change."""
        if self.notes and record_id in self.notes.work.accepted_completions:
            return True
        return record_id in self.checkout.records_in(self.base.commit)

    @cached_property
    def base_definitions(self) -> Definitions:
        uncommitted = {**self.notes.branch.committed, **self.notes.work.excused} if self.notes else {}
        return definitions_at_base(self.definitions, self.checkout, self.known_changes, self.base.commit, uncommitted)

    @cached_property
    def base_missions(self) -> dict[str, Mission]:
        """The missions that the base defines in files, by id."""
        return {mission.id: mission for mission in self.base_definitions.missions if mission.notes.format}

    def was_closed_at_base(self, mission: Mission) -> bool:
        """`mission` is as the base has it."""
        if mission.notes.external_outcome:
            return True
        # The ledger hides a closed round once its mission is rewritten, so this goes by the names of all records.
        completions = self.ledger.ever_recorded(mission.id, COMPLETION, bound_to=mission.digest[:BINDING_LENGTH])
        return any(has_closed(record, self.ledger, self.checkout) for record in self.ledger.readable(completions))

    # Closing

    def _recorded_outcome(self, mission: Mission) -> str:
        if completion := closing_completion(mission, self.ledger, self.checkout):
            return completion.data_of(COMPLETION)["outcome"]
        return mission.notes.external_outcome

    def _outcome_here(self, mission: Mission) -> str:
        """A mission whose completion is not committed yet must not judge the task that has followed it."""
        closed_here = self._stored_notes.work.closed_here if self._stored_notes else ()
        completion = read_work_state(mission, self.ledger, ()).completion if closed_here else None
        if completion and completion.id in closed_here:
            return completion.data_of(COMPLETION)["outcome"]
        return ""

    def closing_outcome(self, mission: Mission) -> str:
        """Says how the mission was closed; empty if it is open."""
        outcome, notes = self._recorded_outcome(mission), self._stored_notes
        if not outcome:
            return self._outcome_here(mission)
        if self.checkout.base_branch:
            # Another tool's word counts only if the base has it.
            at_base = self.base_missions.get(mission.id)
            is_own_word = outcome == mission.notes.external_outcome
            is_in_base = at_base and at_base.notes.external_outcome and at_base.digest == mission.digest
            return "" if is_own_word and not is_in_base else outcome
        # An agent that completes a mission and goes on in the same turn is still at work on it.
        if notes and mission.id in notes.work.completed_this_turn and self.changed_files:
            return ""
        return outcome
