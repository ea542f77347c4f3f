"""The keys that set work up, and that ship it."""

import os
from collections.abc import Mapping

from ...domain import api
from ...domain.actions.finishing import prospect
from ...domain.actions.isolating import branch_for
from ...domain.actions.syncing import plan_sync
from ...domain.errors import ChangedError, RefusedError
from ...domain.exhibits import DIFF, Section
from ...domain.patches import patch
from ...domain.report_formats import format_for, render, write_report
from ...domain.timeline import event_of
from ...domain.words import comma_separated, counted
from ...widgets.form_dialog import Field, Form
from ..items import worktree_of
from . import Intents, Step, not_done


class Shipping(Intents):
    def init(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            draft = api.init(self._workspace, values["Goal"])
            return f"Drafted {draft.file}, with {counted(len(draft.commands), 'command')}."

        return Step(act, Form("Draft mission.yaml", [Field("Goal", "what the work is for")], ["Draft"]))

    def add(self) -> Step:
        mission = self._evaluation.scene(self._evaluation.owner(self._owner_id())).mission
        after = self._target.id if self._target and self._target in mission.sub_missions else ""
        fields = [
            Field("Name", "one short word"),
            Field("Title"),
            Field("Depends on", "names, with commas between", after.removeprefix(f"{mission.id}/")),
            Field("Paths", "what it may change, with commas between"),
            Field("Test", "a command"),
        ]

        def act(choice: str, values: Mapping[str, str]) -> str:
            lists = comma_separated(values["Depends on"]), comma_separated(values["Paths"])
            new = api.NewSubMission(values["Name"], values["Title"], "", *lists, values["Test"])
            return f"Added {api.add(self._workspace, new, mission.id).id}."

        return Step(act, Form(f"Add a sub-mission to {mission.id}", fields, ["Add"]))

    def report(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            path = os.path.join(self._workspace.root, os.path.expanduser(values["File"]))
            evaluation = self._workspace.evaluate()
            write_report(path, render(format_for(path), evaluation, evaluation.board))
            return f"Wrote {path}."

        return Step(act, Form("Write a report", [Field("File", "ending in .md or .html")], ["Write"]))

    def direct(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            return event_of(
                api.start_direct(self._workspace, values["Name"], values["Scope"], actor=self._actor)
            ).summary

        return Step(
            act,
            Form(
                "Start a direct change",
                [Field("Name", "one short word"), Field("Scope", "what it is to do")],
                ["Start"],
            ),
        )

    def sync(self) -> Step:
        plan = plan_sync(self._evaluation, self._owner_id())
        if refusal := plan.refusal(drop_scenarios=True) or ("" if plan.publications else "Every delta is published."):
            raise RefusedError(refusal)

        def act(choice: str, values: Mapping[str, str]) -> str:
            api.sync(
                self._workspace, plan.gate.owner, drop_scenarios=bool(plan.faults), actor=self._actor, seen=plan.diff
            )
            return f"Published {counted(len(plan.publications), 'baseline')}."

        sections = [Section("", plan.diff, DIFF)]
        if plan.faults:
            sections.insert(0, Section("Scenarios would be lost", plan.refusal()))
        if unmet := self._evaluation.plan_holding(self._evaluation.owner(plan.gate.owner)):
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
            act, Form(f"Isolate {owner_id}", [Field("Branch", "", branch_for(owner_id))], ["Branch", "Worktree"])
        )

    def finish(self) -> Step:
        owner_id = self._owner_id()
        seen = prospect(self._workspace, owner_id)
        branch, is_linked = seen.evaluation.board.branch, seen.source.git.layout.is_linked_worktree
        is_elsewhere = bool(worktree_of(self._item)) or seen.source.root != self._workspace.root

        def act(choice: str, values: Mapping[str, str]) -> str:
            now = prospect(self._workspace, owner_id)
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
            Section("", patch(seen.evaluation.facts, seen.changes), DIFF),
        ]
        choices = ["Finish", *(["Finish, and remove it"] if is_linked and is_elsewhere else [])]
        return Step(act, Form(f"Finish {owner_id}", [], choices, sections))

    def record(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            entry = api.record(self._workspace, values["Intent"], breaking=choice != "Record", actor=self._actor)
            return f"Recorded {entry['change_id']} as {entry['semantic_version']}."

        return Step(
            act,
            Form(
                "Record a revision of the contract",
                [Field("Intent", "why it changed")],
                ["Record", "Record as breaking"],
            ),
        )
