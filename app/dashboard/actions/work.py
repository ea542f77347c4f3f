"""The keys that run, claim and complete work."""

from __future__ import annotations

from collections.abc import Mapping

from gatedeck.app.dashboard.actions.base import KeyActions, Step, not_done
from gatedeck.domain import api
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.metrics import read_number
from gatedeck.domain.model.records import DASHBOARD
from gatedeck.domain.text import pluralize
from gatedeck.widgets.form_dialog import Field, Form


class WorkKeys(KeyActions):
    def _run_step(self, *names: str, force: bool = False) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            options = self._options._replace(force=force)
            outcomes, _ = api.run(self._workspace, *names, actor=self._actor, options=options)
            if not outcomes:
                return "No command gate is unmet."
            failures = [outcome for outcome in outcomes if outcome.went_wrong]
            if failures:
                lines = [f"{failure.gate.id} {failure.result}: {failure.detail}" for failure in failures[:3]]
                raise RefusedError("\n".join(lines))
            return f"Ran {pluralize(len(outcomes), 'gate')}."

        return Step(act)

    def run(self) -> Step:
        if self._marked:
            return self._run_step(*self._marked, force=True)
        if isinstance(self._target, Gate) and not self._target.is_runnable:
            raise RefusedError(f"{self._target.id} is a {self._target.kind} gate, with no command to run.")
        if self._target is None:
            raise RefusedError("Select a gate or a node first. R runs every unmet gate.")
        return self._run_step(self._target.id, force=isinstance(self._target, Gate))

    def run_all(self) -> Step:
        return self._run_step()

    def start(self) -> Step:
        owner = self._evaluation.owner(self._owner_id())
        claim = self._evaluation.owner_status(owner).claim

        def act(choice: str, values: Mapping[str, str]) -> str:
            actor = api.Actor.here(self._workspace.git, DASHBOARD, values.get("Holder"))
            return api.event_of(api.start(self._workspace, owner.id, actor=actor, take_over=bool(claim))).summary

        if claim is None:
            return Step(act)
        title = f"Take {owner.id} over from {claim.holder_and_branch}, who claimed it {claim.age} ago"
        return Step(act, Form(title, [Field("Holder", "the new holder's name")], ["Take over"]))

    def release(self) -> Step:
        owner = self._evaluation.owner(self._owner_id())
        claim = self._evaluation.owner_status(owner).claim

        def act(choice: str, values: Mapping[str, str]) -> str:
            return api.event_of(api.release(self._workspace, owner.id, actor=self._actor)).summary

        if claim is None or (claim.actor["role"] == "human" and claim.holder == self._actor.name):
            return Step(act)
        title = f"Take {owner.id} from {claim.holder_and_branch}, who claimed it {claim.age} ago"
        return Step(act, Form(title, [], ["Release"]))

    def complete(self) -> Step:
        owner = self._evaluation.owner(self._owner_id())

        def act(choice: str, values: Mapping[str, str]) -> str:
            verify = values.get("Verify", "")
            record, board, _ = api.complete(
                self._workspace, owner.id, verify=verify, actor=self._actor, options=self._options
            )
            if record is None:
                raise not_done(board)
            return api.event_of(record).summary

        if not api.lacks_gates(owner):
            return Step(act)
        fields = [Field("Verify", "a command that shows it works")]
        return Step(act, Form(f"Complete {owner.id}", fields, ["Complete"]))

    def baseline(self) -> Step:
        status = self._status()
        if not status.traits.has_value:
            raise RefusedError(f"{status.id} is not a metric.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            value = read_number(values.get("Value"))
            typed = {} if value is None else {status.id: value}
            taken = api.baseline(self._workspace, status.id, values=typed, reset=choice == "Retake", actor=self._actor)
            return api.event_of(taken[0]).summary

        fields = []
        if status.reportable:
            fields.append(Field("Value", "its value before the work"))
        return Step(act, Form(f"Baseline of {status.id}", fields, ["Take", "Retake"]))

    def checkpoint(self) -> Step:
        owner_id = self._owner_id()
        fields = [
            Field("Next", "what to do next"),
            Field("Completed"),
            Field("Risk"),
            Field("Task", "its number", self._task),
        ]

        def act(choice: str, values: Mapping[str, str]) -> str:
            texts = {name.lower(): value for name, value in values.items()}
            return api.event_of(api.checkpoint(self._workspace, owner_id, actor=self._actor, **texts)).summary

        return Step(act, Form(f"Save a checkpoint of {owner_id}", fields, ["Save"]))
