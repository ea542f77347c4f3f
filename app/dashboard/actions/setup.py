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
            draft = api.init(self._workspace, values["Goal"], actor=self._actor)
            return f"Drafted {' and '.join(draft.files)}; the project has {pluralize(len(draft.commands), 'check')}."

        return Step(
            act,
            Form("Draft the checks, or a mission", [Field("Goal", "empty for the project's checks alone")], ["Draft"]),
        )

    def add(self) -> Step:
        mission = self._mission()
        dependency = ""
        if self._target and self._target in mission.sub_missions:
            dependency = self._target.id.removeprefix(f"{mission.id}/")
        fields = [
            Field("Name", "one short word"),
            Field("Title"),
            Field("Depends on", "names, with commas between", dependency),
            Field("Paths", "what it may change, with commas between"),
            Field("Test", "a command"),
        ]

        def act(choice: str, values: Mapping[str, str]) -> str:
            depends_on = comma_separated(values["Depends on"])
            paths = comma_separated(values["Paths"])
            new = api.NewSubMission(values["Name"], values["Title"], "", depends_on, paths, values["Test"])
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
            record = api.start_direct(self._workspace, values["Name"], values["Goal"], actor=self._actor)
            return api.event_of(record).summary

        fields = [Field("Name", "one short word"), Field("Goal", "what it is to do")]
        return Step(act, Form("Start a direct change", fields, ["Start"]))

    def record(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            entry = api.record(self._workspace, values["Intent"], breaking=choice != "Record", actor=self._actor)
            return f"Recorded {entry['change_id']} as {entry['semantic_version']}."

        fields = [Field("Intent", "why it changed")]
        return Step(act, Form("Record a revision of the contract", fields, ["Record", "Record as breaking"]))
