"""The keys that isolate, publish and merge work."""

from __future__ import annotations

from collections.abc import Mapping

from gatedeck.app.dashboard.actions.base import KeyActions, Step, not_done
from gatedeck.app.dashboard.selection import worktree_of
from gatedeck.domain import api
from gatedeck.domain.errors import ChangedError, RefusedError
from gatedeck.domain.model.views import DIFF, Section
from gatedeck.domain.text import join_first, pluralize
from gatedeck.widgets.form_dialog import Field, Form


class MergeKeys(KeyActions):
    def sync(self) -> Step:
        plan = api.plan_sync(self._evaluation, self._owner_id())
        if refusal := plan.refusal(drop_scenarios=True):
            raise RefusedError(refusal)
        if not plan.publications:
            raise RefusedError("Every delta is published.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            api.sync(
                self._workspace, plan.gate.owner, drop_scenarios=bool(plan.faults), actor=self._actor, seen=plan.diff
            )
            return f"Published {pluralize(len(plan.publications), 'baseline')}."

        sections = [Section("", plan.diff, DIFF)]
        choices = ["Publish"]
        if plan.faults:
            choices = ["Drop them and publish"]
            sections.insert(0, Section("Scenarios would be lost", plan.refusal()))
        if unmet := self._evaluation.blocking_plan(self._evaluation.owner(plan.gate.owner)):
            sections.insert(0, Section("Its plan is not approved", unmet.reason))
        return Step(act, Form(f"Sync {plan.gate.owner}", [], choices, sections))

    def isolate(self) -> Step:
        owner_id = self._owner_id()

        def act(choice: str, values: Mapping[str, str]) -> str:
            worktree = "" if choice == "Worktree" else None
            made = api.isolate(
                self._workspace,
                owner_id,
                branch=values["Branch"],
                worktree=worktree,
                actor=self._actor,
                options=self._options,
            )
            return f"{owner_id} is on the branch {made.branch}, in {made.root}."

        fields = [Field("Branch", value=api.suggested_branch(owner_id))]
        return Step(act, Form(f"Isolate {owner_id}", fields, ["Branch", "Worktree"]))

    def finish(self) -> Step:
        owner_id = self._owner_id()
        seen = api.preview_merge(self._workspace, owner_id)
        branch = seen.branch
        is_linked = seen.source.git.layout.is_linked_worktree
        is_elsewhere = bool(worktree_of(self._item)) or seen.source.root != self._workspace.root

        def act(choice: str, values: Mapping[str, str]) -> str:
            now = api.preview_merge(self._workspace, owner_id)
            if (now.changes, now.risks) != (seen.changes, seen.risks):
                raise ChangedError(f"{owner_id} has changed")
            # Never remove the worktree that this dashboard runs in. Remove an agent's only if the user asks.
            keep = is_linked and choice == "Finish"
            with_risks = bool(seen.risks)
            done = api.finish(
                self._workspace,
                owner_id,
                commit=values.get("Commit message", ""),
                with_risks=with_risks,
                keep=keep,
                actor=self._actor,
                options=self._options,
            )
            if not done.summary:
                raise not_done(done.board)
            if keep and done.merge:
                return f"{done.summary} The worktree {seen.source.root} is kept."
            return done.summary

        merges = f"Merges {branch} into {seen.into}, if its gates hold on the merged result."
        if branch == seen.into:
            description = "Closes it, if its gates hold. There is nothing to merge."
        elif is_linked:
            description = f"{merges} Finish keeps its worktree."
        else:
            description = f"{merges} {branch} is then deleted."
        sections = [Section("", description)]
        conflicts = [one for one in seen.evaluation.conflicts if one.is_with_target and one.branch == branch]
        sections += [Section("It cannot be merged yet", str(conflict.warning)) for conflict in conflicts]
        if seen.risks:
            sections.append(Section("You would accept these risks", "\n".join(seen.risks)))
        fields = []
        if seen.uncommitted:
            sections.append(Section("These are committed first", "\n".join(seen.uncommitted)))
            fields.append(Field("Commit message", value=api.title_of_work(seen.evaluation, owner_id)))
        sections.append(Section("", api.patch(seen.evaluation.checkout, seen.changes), DIFF))
        choices = ["Finish"]
        if is_linked and is_elsewhere:
            choices.append("Finish, and remove it")
        return Step(act, Form(f"Finish {owner_id}", fields, choices, sections))

    def clean(self) -> Step:
        seen = api.clean(self._workspace, dry_run=True, keep_this_one=True)
        if not seen:
            raise RefusedError("No branch has work that has landed.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            if api.clean(self._workspace, dry_run=True, keep_this_one=True) != seen:
                raise ChangedError("the branches have changed")
            removed = [one for one in api.clean(self._workspace, keep_this_one=True) if not one.kept_because]
            return f"Removed {join_first([one.branch for one in removed]) or 'nothing'}."

        listed = "\n".join(cleanup.describe(dry_run=True) for cleanup in seen)
        return Step(act, Form("Clean up", [], ["Clean up"], [Section("", listed)]))
