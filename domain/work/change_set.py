"""Shares the change out among missions and sub-missions: which of its files each one answers for."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Globs
from gatedeck.domain.model.deltas import delta_states
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.records import APPROVAL, COMPLETION, SYNC, Record
from gatedeck.domain.work.mission_state import MissionState


class OtherWork(NamedTuple):
    """What one mission's work accounts for, as the other missions in the checkout see it."""

    mission_id: str
    is_agreed: bool
    # Files as its completion left them, and as its parts left them. Each is a path with its entry.
    completed: Collection[tuple[str, str]]
    handed_over: Collection[tuple[str, str]]
    # The fences that are claimed in this checkout, and the specs that it has published.
    fences: Sequence[Globs]
    published: Collection[str]


def _left_by(records: Iterable[Record]) -> set[tuple[str, str]]:
    return {(path, after) for record in records for path, (_, after) in record.changes.items()}


def _is_claimed_here(context: MissionState, owner_id: str) -> bool:
    state = context.work_state(owner_id)
    claim = None if state.completion else state.held_here
    if claim is None:
        return False
    # `verify` can run on a detached HEAD, where the branch is known only by the records that it brings.
    is_on_this_branch = bool(context.checkout.base_branch) or claim.branch == context.tree.branch != ""
    return is_on_this_branch or claim.checkout == context.checkout.id


def is_agreed(context: MissionState) -> bool:
    """Whether a human has seen the mission's plan: it is in the base, or approved."""
    mission_id = context.mission.id
    return mission_id in context.inputs.base_missions or bool(context.valid_decisions(f"{mission_id}/plan", APPROVAL))


def other_work(context: MissionState) -> OtherWork | None:
    mission, inputs = context.mission, context.inputs
    last_completion = context.ledger.last(mission.id, COMPLETION)
    if last_completion and inputs.is_in_base(last_completion[0].id):
        return None
    completed = _left_by(filter(None, [context.work_state(mission.id).completion]))
    handed_over = _left_by(record for sub_id in context.subs for record in context.work_state(sub_id).handovers)
    fences = [owner.fence for owner in mission.owners if owner.fence and _is_claimed_here(context, owner.id)]
    synced = (gate for gate in mission.gates if gate.notes.deltas and context.ledger.entries(gate.id, SYNC))
    published = {delta.baseline for gate in synced for delta in delta_states(gate)}
    if not (completed or handed_over or fences or published):
        return None
    return OtherWork(mission.id, is_agreed(context), completed, handed_over, fences, published)


class ChangeSet:
    """One mission's view of the change."""

    def __init__(self, context: MissionState, work_of_missions: Callable[[], Sequence[OtherWork]]) -> None:
        self._context, self._inputs, self._work_of_missions = context, context.inputs, work_of_missions
        self._files: dict[str, Changes | None] = {}

    @cached_property
    def _of_mission(self) -> Changes | None:
        """The change, less what another mission accounts for."""
        context, changes = self._context, self._inputs.base.changes
        if not changes or context.mission.notes.is_permanent or len(self._inputs.definitions.work) < 2:
            return changes
        others = [other for other in self._work_of_missions() if other.mission_id != context.mission.id]
        # A mission that an agent has drawn up for itself takes nothing off one that a human agreed to.
        if others and is_agreed(context):
            others = [other for other in others if other.is_agreed]
        is_begun = context.start_of(context.mission.id) is not None
        policy = context.policy(context.mission.id)

        def is_anothers(path: str, entry: str, other: OtherWork) -> bool:
            if (path, entry) in other.completed:
                return True
            if not is_begun:
                return False
            if (path, entry) in other.handed_over or path in other.published:
                return True
            return not self._is_fenced_in(path) and any(matches(fence, path) for fence in other.fences)

        return {
            path: pair
            for path, pair in changes.items()
            if not any(is_anothers(path, pair[1], other) for other in others) or policy.forbidden_by(path)
        }

    def _is_fenced_in(self, path: str) -> bool:
        return bool(self._context.fences.containing(path)) or matches(self._context.mission.fence or (), path)

    # Sub-missions, each as one bit

    @cached_property
    def _claimed_here(self) -> int:
        return sum(bit for sub_id, bit in self._context.bits.items() if _is_claimed_here(self._context, sub_id))

    @cached_property
    def _finished_externally(self) -> int:
        context = self._context
        return sum(
            bit
            for sub_id, bit in context.bits.items()
            if context.subs[sub_id].external and not context.work_state(sub_id).claims
        )

    @cached_property
    def _authors(self) -> dict[tuple[str, str], int]:
        """For a path with its entry, the sub-missions whose completion or release left it so."""
        authors: dict[tuple[str, str], int] = defaultdict(int)
        for sub_id, bit in self._context.bits.items():
            for left in _left_by(self._context.work_state(sub_id).handovers):
                authors[left] |= bit
        return authors

    @cached_property
    def _agreed_subs(self) -> int:
        """A fence that is drawn round a file afterwards excuses nothing, so the late sub-missions are left out."""
        late = self._context.late_sub_missions
        return sum(bit for sub_id, bit in self._context.bits.items() if sub_id not in late)

    def _siblings_at_work(self, sub_id: str) -> int:
        context = self._context
        if context.start_of(sub_id) and not context.work_state(sub_id).first_start:
            # Whoever started the whole mission works in all of its fences.
            return self._agreed_subs
        return (self._claimed_here | self._finished_externally) & self._agreed_subs

    def unlanded(self, owner_id: str) -> Changes | None:
        """Gives the owner's share of the change, with its metadata. This is what its fence judges."""
        changes, context = self._of_mission, self._context
        if not changes or owner_id not in context.subs:
            return changes
        bit = context.bits[owner_id]
        siblings = self._siblings_at_work(owner_id) & ~bit

        def is_a_siblings(path: str, entry: str) -> bool:
            if self._authors.get((path, entry), 0) & ~bit & self._agreed_subs:
                return True
            fences = context.claims_to(path)
            return bool(fences & siblings) and not fences & bit and not matches(context.mission.forbidden_paths, path)

        own = {path: pair for path, pair in changes.items() if not is_a_siblings(path, pair[1])}
        return own | {path: (entry, own[path][1]) for path, entry in self._built_on(owner_id, own).items()}

    def _built_on(self, sub_id: str, paths: Collection[str]) -> dict[str, str]:
        """Gives the entries in which its dependencies left these files. Its own change to them begins there."""
        context = self._context
        upstream = int(context.subs[sub_id].upstream, 16) & ~context.bits[sub_id] & self._agreed_subs
        entries = {}
        for path in paths:
            for other_id, entry in self._completed_with.get(path, ()):
                if context.bits[other_id] & upstream:
                    entries[path] = entry
        if not entries:
            return {}
        from gatedeck.domain.git.diff import read_blobs

        # A clone lacks the content that was never committed.
        return {path: entries[path] for path in read_blobs(context.checkout, entries)}

    @cached_property
    def _completed_with(self) -> dict[str, list[tuple[str, str]]]:
        """For each path, the sub-missions of the change that completed it, with the entry; dependencies first."""
        found = defaultdict(list)
        for sub_id in self._context.subs:
            completion = self._context.work_state(sub_id).completion
            if completion and not self.landed_completion(sub_id):
                for path, (_, after) in completion.changes.items():
                    found[path].append((sub_id, after))
        return found

    def landed_completion(self, owner_id: str) -> Record | None:
        """Gives the owner's completion if the base has it. That work is then no part of the change."""
        completion = self._context.work_state(owner_id).completion
        return completion if completion and self._inputs.is_in_base(completion.id) else None

    def after_completion(self, sub_id: str) -> Changes:
        """Gives the files that were changed after this sub-mission's completion, and that no other one answers for."""
        context = self._context
        completion = context.work_state(sub_id).completion
        if completion is None or self.landed_completion(sub_id):
            return {}
        recorded = completion.changes
        later = {
            path: pair
            for path, pair in (self.unlanded(sub_id) or {}).items()
            if path not in recorded or recorded[path][1] != pair[1]
        }
        bit = context.bits[sub_id]
        is_last = bool(later) and not self._claimed_here and sub_id == self._last_completed

        def is_own(path: str) -> bool:
            fences = context.fences.containing(path)
            if fences & bit or (path in recorded and not fences):
                return not fences & self._claimed_here and (bool(fences) or not self._claimed_here)
            return is_last and not fences & self._begun

        return {path: pair for path, pair in later.items() if is_own(path)}

    @cached_property
    def _begun(self) -> int:
        context = self._context
        return (
            sum(
                bit
                for sub_id, bit in context.bits.items()
                if context.start_of(sub_id) or context.work_state(sub_id).done
            )
            & self._agreed_subs
        )

    @cached_property
    def _last_completed(self) -> str:
        """While no sub-mission is claimed, this one answers for the files that are in no fence."""
        context = self._context
        completed = [
            sub_id
            for sub_id in context.subs
            if context.work_state(sub_id).completion
            and not self.landed_completion(sub_id)
            and context.bits[sub_id] & self._agreed_subs
        ]
        return completed[-1] if completed else ""

    def files(self, owner_id: str) -> Changes | None:
        """Gives all the project's files that the owner has changed, in the change and in its parts that have landed."""
        if owner_id not in self._files:
            self._files[owner_id] = self._files_of(owner_id)
        return self._files[owner_id]

    def _files_of(self, owner_id: str) -> Changes | None:
        context = self._context
        completion = context.work_state(owner_id).completion
        if completion and owner_id in context.subs:
            earlier, current = [completion], self.after_completion(owner_id)
        elif (unlanded := self.unlanded(owner_id)) is None:
            return None
        else:
            parts = [] if owner_id in context.subs else [*context.subs, owner_id]
            earlier, current = list(filter(None, map(self.landed_completion, parts))), unlanded
        files: Changes = {}
        for changes in (*(record.changes for record in earlier), current):
            for path, (before, after) in changes.items():
                files[path] = (files[path][0] if path in files else before, after)
        metadata = context.checkout.metadata
        return {path: pair for path, pair in sorted(files.items()) if pair[0] != pair[1] and path not in metadata}
