"""The keys that isolate, publish and merge work."""

from __future__ import annotations

from collections.abc import Mapping

from gatedeck.app.dashboard.actions.base import KeyActions, Step, not_done
from gatedeck.app.dashboard.selection import worktree_of
from gatedeck.domain import api
from gatedeck.domain.errors import ChangedError, RefusedError
from gatedeck.domain.model.views import DIFF, Section
from gatedeck.domain.text import pluralize
from gatedeck.widgets.form_dialog import Field, Form


class MergeKeys(KeyActions):
    def sync(self) -> Step:
        plan = api.plan_sync(self._evaluation, self._owner_id())
        if refusal := plan.refusal(drop_scenarios=True) or ("" if plan.publications else "Every delta is published."):
            raise RefusedError(refusal)

        def act(choice: str, values: Mapping[str, str]) -> str:
            api.sync(
                self._workspace, plan.gate.owner, drop_scenarios=bool(plan.faults), actor=self._actor, seen=plan.diff
            )
            return f"Published {pluralize(len(plan.publications), 'baseline')}."

        sections = [Section("", plan.diff, DIFF)]
        if plan.faults:
            sections.insert(0, Section("Scenarios would be lost", plan.refusal()))
        if unmet := self._evaluation.blocking_plan(self._evaluation.owner(plan.gate.owner)):
            sections.insert(0, Section("Its plan is not approved", unmet.reason))
        return Step(
            act, Form(f"Sync {plan.gate.owner}", [], ["Drop them and publish" if plan.faults else "Publish"], sections)
        )

    def isolate(self) -> Step:
        owner_id = self._owner_id()

        def act(choice: str, values: Mapping[str, str]) -> str:
            worktree = "" if choice == "Worktree" else None
            made = api.isolate(self._workspace, owner_id, branch=values["Branch"], worktree=worktree, actor=self._actor)
            return f"{owner_id} is on the branch {made.branch}, in {made.root}."

        return Step(
            act,
            Form(f"Isolate {owner_id}", [Field("Branch", "", api.suggested_branch(owner_id))], ["Branch", "Worktree"]),
        )

    def finish(self) -> Step:
        owner_id = self._owner_id()
        seen = api.preview_merge(self._workspace, owner_id)
        branch, is_linked = seen.evaluation.board.branch, seen.source.git.layout.is_linked_worktree
        is_elsewhere = bool(worktree_of(self._item)) or seen.source.root != self._workspace.root

        def act(choice: str, values: Mapping[str, str]) -> str:
            now = api.preview_merge(self._workspace, owner_id)
            if (now.changes, now.risks) != (seen.changes, seen.risks):
                raise ChangedError(f"{owner_id} has changed")
            # A worktree is not removed from under this dashboard, or unasked from under its agent.
            keep, risky = is_linked and choice == "Finish", bool(seen.risks)
            done = api.finish(
                self._workspace, owner_id, with_risks=risky, keep=keep, actor=self._actor, options=self._options
            )
            if not done.summary:
                raise not_done(done.board)
            return done.summary + (f" The worktree {seen.source.root} is kept." if keep and done.merge else "")

        what = f"Merges {branch} into {seen.into}, if its gates hold on the merged result."
        what += " Finish keeps its worktree." if is_linked else f" {branch} is then deleted."
        sections = [
            Section("", "Closes it, if its gates hold. There is nothing to merge." if branch == seen.into else what),
            *([Section("You would accept these risks", "\n".join(seen.risks))] if seen.risks else []),
            Section("", api.patch(seen.evaluation.checkout, seen.changes), DIFF),
        ]
        choices = ["Finish", *(["Finish, and remove it"] if is_linked and is_elsewhere else [])]
        return Step(act, Form(f"Finish {owner_id}", [], choices, sections))
