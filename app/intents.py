"""What each acting key of the dashboard asks, and which domain action it then calls."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..domain import api
from ..domain.actions.deciding import decided_gate, read_day, shown_binding
from ..domain.actions.drafting import context_of
from ..domain.actions.running import RunOptions
from ..domain.actor import DASHBOARD, Actor
from ..domain.board import UNCONFIRMED, GateStatus
from ..domain.bounds import read_number
from ..domain.errors import GatedeckError, RefusedError
from ..domain.evaluation import Evaluation
from ..domain.explanation import explain_gate
from ..domain.model import Gate
from ..domain.report_formats import format_for, render, write_report
from ..domain.timeline import event_of
from ..domain.words import comma_separated, counted
from ..widgets.form_dialog import Field, Form
from ..widgets.view import Item
from .details import gate_headline, target_of


class Step(NamedTuple):
    """`act` takes the choice and the values of the form, if there is one, and says what it did."""

    act: Callable[[str, Mapping[str, str]], str]
    form: Form | None = None


class Intents:
    """Each public method is a key. One that cannot be taken raises RefusedError, saying why."""

    def __init__(
        self, workspace: api.Workspace, evaluation: Evaluation, item: Item | None, options: RunOptions
    ) -> None:
        self._workspace, self._evaluation, self._options = workspace, evaluation, options
        self._target = target_of(item)
        self._actor = Actor.here(workspace.git, DASHBOARD)

    def _status(self) -> GateStatus:
        status = self._evaluation.board.gate(self._target.id) if isinstance(self._target, Gate) else None
        if status is None:
            raise RefusedError("Select a gate first, in pane 2.")
        return status

    def _owner_id(self) -> str:
        if self._target is None:
            return self._evaluation.owner(None).id
        return self._target.owner if isinstance(self._target, Gate) else self._target.id

    def _form(self, title: str, gate: Gate, fields: Sequence[Field], choices: Sequence[str]) -> tuple[Form, str]:
        status = self._evaluation.board.gate(gate.id)
        sections = [
            *([gate_headline(status._replace(next=None))] if status else []),
            *explain_gate(self._evaluation, gate),
        ]
        return Form(f"{title} {gate.id}", fields, choices, sections), shown_binding(self._evaluation, gate)

    def _ran(self, *names: str, force: bool = False) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            options = self._options._replace(force=force)
            outcomes, _ = api.run(self._workspace, *names, actor=self._actor, options=options)
            if trouble := [outcome for outcome in outcomes if outcome.went_wrong]:
                raise RefusedError("\n".join(f"{one.gate.id} {one.result}: {one.detail}" for one in trouble[:3]))
            return f"Ran {counted(len(outcomes), 'gate')}." if outcomes else "No command gate is unmet."

        return Step(act)

    def run(self) -> Step:
        if isinstance(self._target, Gate) and not self._target.is_runnable:
            raise RefusedError(f"{self._target.id} is a {self._target.kind} gate, with no command to run.")
        return self._ran(self._target.id, force=isinstance(self._target, Gate)) if self._target else self._ran()

    def run_all(self) -> Step:
        return self._ran()

    def evidence(self) -> Step:
        status = self._status()
        if not status.takes_evidence:
            raise RefusedError(
                f"{status.id} takes no evidence" + ("; r runs it." if "run" in status.gate.spec else ".")
            )
        is_metric = status.gate.kind == "metric"
        fields = [Field("Value", "the number")] * is_metric + [
            Field("Evidence", "what you looked at, and what you found"),
            Field("Assets", " ".join(status.gate.spec.get("assets", ())) or "files to attach, if any"),
        ]
        choices = ["Report"] if is_metric else ["Pass", "Fail"]
        form, seen = self._form(
            "Evidence for", status.gate, fields, choices + ["Adopt"] * (status.state == UNCONFIRMED)
        )

        def act(choice: str, values: Mapping[str, str]) -> str:
            try:
                assets = [
                    os.path.join(self._workspace.root, os.path.expanduser(p)) for p in shlex.split(values["Assets"])
                ]
            except ValueError:
                raise GatedeckError("a quote in the assets is not closed") from None
            record = api.give_evidence(
                self._workspace,
                status.id,
                text=values["Evidence"],
                assets=assets,
                fail=choice == "Fail",
                adopt=choice == "Adopt",
                value=read_number(values.get("Value")),
                actor=self._actor,
                seen=seen,
            )
            return event_of(record).summary

        return Step(act, form)

    def _verdict(self, choices: Sequence[str]) -> Step:
        """On the selected judgment or accepted risk; for any other selection, on its mission's plan."""
        target = self._target
        own = isinstance(target, Gate) and (
            target.kind in ("plan", "judgment", "removal")
            or (choices[0] == "Reject" and self._status().state == "accepted-risk")
        )
        name = (
            target.id if target and own else self._evaluation.scene(self._evaluation.owner(self._owner_id())).mission.id
        )
        gate = decided_gate(self._evaluation, name)
        form, seen = self._form(choices[0], gate, [Field("Reason", "why; it stays on the record")], choices)

        def act(choice: str, values: Mapping[str, str]) -> str:
            action = api.approve if choice == "Approve" else api.reject
            return event_of(
                action(self._workspace, name, reason=values["Reason"], actor=self._actor, seen=seen)
            ).summary

        return Step(act, form)

    def approve(self) -> Step:
        return self._verdict(["Approve", "Reject"])

    def reject(self) -> Step:
        return self._verdict(["Reject"])

    def accept_risk(self) -> Step:
        status = self._status()
        if not status.can_be_risked:
            raise RefusedError(f"{status.id} has no risk to accept: {status.reason}")
        fields = [
            Field("Reason", "why work may go on despite it"),
            Field("Until", "YYYY-MM-DD; empty: for today's files only"),
        ]
        form, seen = self._form("Accept the risk of", status.gate, fields, ["Accept"])

        def act(choice: str, values: Mapping[str, str]) -> str:
            until = read_day(values["Until"]) if values["Until"] else None
            record = api.accept_risk(
                self._workspace, status.id, reason=values["Reason"], until=until, actor=self._actor, seen=seen
            )
            return event_of(record).summary

        return Step(act, form)

    def decide(self) -> Step:
        context = context_of(self._status()) if isinstance(self._target, Gate) else ""
        fields = [
            Field("Title"),
            Field("Context", "what makes it necessary", context),
            Field("Decision"),
            Field("Rationale"),
        ]

        def act(choice: str, values: Mapping[str, str]) -> str:
            texts = {name: values[name.title()] for name in ("context", "decision", "rationale")}
            draft = api.decide(self._workspace, values["Title"], gate=None, actor=self._actor, **texts)
            return f"Drafted {draft.id}. In pane 4, E opens it in your editor."

        return Step(act, Form("Draft a decision record", fields, ["Draft"]))

    def start(self) -> Step:
        owner = self._evaluation.owner(self._owner_id())
        claim = self._evaluation.owner_status(owner).claim

        def act(choice: str, values: Mapping[str, str]) -> str:
            actor = Actor.here(self._workspace.git, DASHBOARD, values.get("Holder"))
            return event_of(api.start(self._workspace, owner.id, actor=actor, take_over=bool(claim))).summary

        if claim is None:
            return Step(act)
        title = f"Take {owner.id} over from {claim.holder}, who has held it for {claim.age}"
        return Step(act, Form(title, [Field("Holder", "the new holder's name")], ["Take over"]))

    def release(self) -> Step:
        return Step(lambda *_: event_of(api.release(self._workspace, self._owner_id(), actor=self._actor)).summary)

    def complete(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            record, board, _ = api.complete(self._workspace, self._owner_id(), actor=self._actor, options=self._options)
            if record is None:
                causes = [*map(str, board.errors), *(f"{status.id} is {status.state}" for status in board.unmet)]
                raise RefusedError("Not complete: " + "; ".join(causes[:3]))
            return event_of(record).summary

        return Step(act)

    def baseline(self) -> Step:
        status = self._status()
        if status.gate.kind != "metric":
            raise RefusedError(f"{status.id} is not a metric.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            value = read_number(values.get("Value"))
            typed = {} if value is None else {status.id: value}
            taken = api.baseline(self._workspace, status.id, values=typed, reset=choice == "Retake", actor=self._actor)
            return event_of(taken[0]).summary

        fields = [Field("Value", "its value before the work")] if status.reportable else []
        return Step(act, Form(f"Baseline of {status.id}", fields, ["Take", "Retake"]))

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

    def init(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            draft = api.init(self._workspace, values["Goal"])
            return f"Drafted {draft.file}, with {counted(len(draft.commands), 'command')}."

        return Step(act, Form("Draft mission.yaml", [Field("Goal", "what the work is for")], ["Draft"]))
