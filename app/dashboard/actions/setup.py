"""The keys that set work up, and that write reports and revisions."""

from __future__ import annotations

import os
from collections.abc import Mapping

from gatedeck.app.dashboard.actions.base import KeyActions, Step
from gatedeck.domain import api
from gatedeck.domain.text import comma_separated, pluralize
from gatedeck.widgets.form_dialog import Field, Form


class SetupKeys(KeyActions):
    def init(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            draft = api.init(self._workspace, values["Goal"])
            return f"Drafted {draft.file}, with {pluralize(len(draft.commands), 'command')}."

        return Step(act, Form("Draft mission.yaml", [Field("Goal", "what the work is for")], ["Draft"]))

    def add(self) -> Step:
        mission = self._evaluation.context(self._evaluation.owner(self._owner_id())).mission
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
            api.report(self._workspace, output=path)
            return f"Wrote {path}."

        return Step(act, Form("Write a report", [Field("File", "ending in .md or .html")], ["Write"]))

    def direct(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            return api.event_of(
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
