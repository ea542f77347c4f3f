"""The hook before a tool: it refuses a write that is out of bounds."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.agents import edit_policy
from gatedeck.domain.agents.claims import Claim
from gatedeck.domain.agents.edit_policy import Objection
from gatedeck.domain.agents.hooks import SessionHooks
from gatedeck.domain.agents.pause import pause_of
from gatedeck.domain.git.config import case_setting
from gatedeck.domain.model.agents import WORKING
from gatedeck.domain.model.definitions import PROJECT, Mission
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.records import GRANT
from gatedeck.domain.workspace import Workspace

_MOST_EDITS = 500


class Writes(NamedTuple):
    """What a tool is about to do, by absolute paths. Those of a shell command are guesses, so less is refused."""

    edits: Sequence[str] = ()
    shell_writes: Sequence[str] = ()
    shell_removals: Sequence[str] = ()
    # The end of a path, for a tool that looks for the one file which ends so.
    edited_tail: str = ""


class EditHook(SessionHooks):
    def _open_missions(self) -> list[Mission]:
        from gatedeck.domain.work.closing import may_be_closed

        missions = [mission for mission in self._missions if not mission.broken]
        return [one for one in missions if not (may_be_closed(one, self._ledger) and self._inputs.closing_outcome(one))]

    @cached_property
    def _metadata(self) -> Metadata:
        return self._workspace.metadata()

    @cached_property
    def _claims_in_force(self) -> list[Claim]:
        if self._caller.is_subagent and not self._claims:
            return self._where_its_claim_is().own_claims
        return self.own_claims or self._claims

    def _is_granted(self, path: str) -> bool:
        if not self._ledger.has_kind(GRANT):
            return False
        from gatedeck.domain.work.mission_state import MissionState

        work = [(claim.mission, claim.owner.id) for claim in self._claims_in_force] or [(self._missions[0], PROJECT)]
        return any(matches(MissionState(mission, self._inputs).granted(owner), path) for mission, owner in work)

    def _objection(self, path: str, *, is_edit: bool) -> Objection | None:
        ignores_case = case_setting(self._workspace.git)

        def against(missions: Sequence[Mission]) -> Objection | None:
            ids = {mission.id for mission in missions}
            claims = [claim for claim in self._claims_in_force if claim.mission.id in ids]
            if forbidden := edit_policy.forbidding(path, missions, claims, self._metadata, ignores_case):
                return forbidden
            return (
                edit_policy.fencing(path, self._missions[0], claims, self._metadata, ignores_case) if is_edit else None
            )

        # Nearly every edit is in bounds, and for those git need not be asked.
        if not against(self._missions) or pause_of(self._workspace) or self._is_granted(path):
            return None
        missions = self._open_missions()
        # No fence judges a file that git ignores.
        if self._workspace.git.is_ignored(path) and not edit_policy.forbidding(
            path, missions, self.own_claims, self._metadata, ignores_case
        ):
            return None
        return against(missions)

    def _work_here(self) -> str:
        """Names the work that keeps this session to its own worktree, if any does."""
        if self.own_claims:
            return self.own_claims[0].owner.id
        if self._workspace.git.layout.is_linked_worktree and self._inputs.checkout.isolated_work:
            return self._inputs.checkout.tree.branch
        return ""

    def _objection_elsewhere(self, there: Workspace, path: str, *, is_edit: bool) -> Objection | None:
        judge = EditHook(there, self._caller)
        is_a_sibling = any(storage.root == there.root for storage in self._workspace.every_storage())
        if is_a_sibling and not judge.own_claims and (work := self._work_here()) and not pause_of(self._workspace):
            return Objection(f"{path} is in another worktree", f"You work on {work} in {self._workspace.root}.")
        return judge._objection(path, is_edit=is_edit) if is_a_sibling or judge.knows_the_session else None

    def _objections(self, writes: Writes) -> Iterator[Objection | None]:
        if any(
            edit_policy.is_the_record(os.path.realpath(path))
            for path in (*writes.edits, *writes.shell_writes, *writes.shell_removals)
        ):
            yield edit_policy.RECORD_OBJECTION
        for path in (*writes.edits, *writes.shell_writes):
            real = folder = os.path.realpath(path)
            while not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            there, is_edit = Workspace.open(folder), path in writes.edits
            if there.root == self._workspace.root:
                yield self._objection(os.path.relpath(real, there.root), is_edit=is_edit)
            elif os.path.exists(there.storage.path(".git")) or there.storage.names(".mission"):
                yield self._objection_elsewhere(there, os.path.relpath(real, there.root), is_edit=is_edit)
        for path in filter(os.path.lexists, writes.shell_removals):
            inside = os.path.relpath(path, self._workspace.root)
            if inside.startswith(".."):
                continue
            objection = self._objection(f"{inside}/*" if os.path.isdir(path) else inside, is_edit=False)
            # What is new to git, and not ignored, it may well have made itself; to remove that is to make amends.
            if objection and not self._workspace.git.query("ls-files", "--others", "--exclude-standard", "--", inside):
                yield objection

    def _found(self, writes: Writes) -> Writes:
        listed = writes.edited_tail and self._workspace.git.query("ls-files", "-zco", "--exclude-standard")
        found = [path for path in (listed or "").split("\0") if f"/{path}".endswith(f"/{writes.edited_tail}")]
        return writes._replace(edits=[self._storage.path(found[0])]) if listed and len(found) == 1 else writes

    def on_tool(self, writes: Writes, *, can_tell: bool = True, calls_us: bool = False) -> tuple[str, str]:
        """Why the tool must not run, and any news."""
        self._note_acting()
        writes = self._found(writes)
        objection = next(filter(None, self._objections(writes)), None)
        paths = (
            os.path.relpath(os.path.realpath(p), self._workspace.root) for p in (*writes.edits, *writes.shell_writes)
        )
        with self._updating():
            if objection:
                self._becomes(WORKING, f"refused: {objection.cause}")
            else:
                edited = list(dict.fromkeys([*self._session.edited, *paths]))[-_MOST_EDITS:]
                self._session = self._session._replace(
                    edited=edited, called=self._now if calls_us else self._session.called
                )
                if self._session.state != WORKING:
                    self._becomes(WORKING)
            return f"gatedeck: {objection}" if objection else "", self._news() if can_tell else ""
