"""The keys that answer, decide and draft."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence

from gatedeck.app.dashboard.actions.base import KeyActions, Step
from gatedeck.app.dashboard.selection import question_of
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.agents import Agent, Question
from gatedeck.domain.model.board import ACCEPTED_RISK, UNCONFIRMED
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.metrics import read_number
from gatedeck.domain.model.traits import Approval
from gatedeck.domain.model.views import MARKDOWN, Decision, Section
from gatedeck.domain.text import read_day
from gatedeck.widgets.form_dialog import Field, Form


def _paths(typed: str, root: str) -> list[str]:
    """Splits the typed paths as a shell would. The name of a single existing file needs no quotes."""

    def absolute(path: str) -> str:
        return os.path.join(root, os.path.expanduser(path))

    try:
        if os.path.isfile(absolute(typed)):
            return [absolute(typed)]
        return [absolute(path) for path in shlex.split(typed)]
    except ValueError:
        raise GatedeckError("a quote in the assets is not closed") from None


class DecideKeys(KeyActions):
    def evidence(self) -> Step:
        if self._decision:
            return self._edit_draft(self._decision)
        if isinstance(self._item, Question | Agent):
            return self._answer(self._item)
        status = self._status()
        if not status.takes_evidence:
            if status.gate.command:
                raise RefusedError(f"{status.id} takes no evidence; r runs it.")
            raise RefusedError(f"{status.id} takes no evidence.")
        fields = [
            Field("Evidence", "what you looked at, and what you found"),
            Field("Assets", " ".join(status.gate.spec.get("assets", ())) or "files to attach, if any"),
        ]
        choices = ["Pass", "Fail"]
        if status.traits.has_value:
            fields.insert(0, Field("Value", "the number"))
            choices = ["Report"]
        if status.state == UNCONFIRMED:
            choices.append("Adopt")
        form, seen = self._form("Evidence for", status.gate, fields, choices)

        def act(choice: str, values: Mapping[str, str]) -> str:
            record = api.give_evidence(
                self._workspace,
                status.id,
                text=values["Evidence"],
                assets=_paths(values["Assets"], self._workspace.root),
                fail=choice == "Fail",
                adopt=choice == "Adopt",
                value=read_number(values.get("Value")),
                actor=self._actor,
                seen=seen,
            )
            return api.event_of(record).summary

        return Step(act, form)

    def _answer(self, item: Question | Agent) -> Step:
        question = question_of(item)
        if question is None:
            raise RefusedError("This agent has put no question. t sends it a message.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            api.answer(self._workspace, values["Answer"], question.id, actor=self._actor)
            return f"Answered {question.by}."

        choice = "Refuse" if question.paths else "Answer"
        return Step(act, Form(f"Answer {question.by}", [Field("Answer")], [choice], [Section("", question.wording)]))

    def _grant(self, question: Question) -> Step:
        if not question.paths:
            raise RefusedError("This question asks for no path. e answers it.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            return api.event_of(api.grant(self._workspace, question.id, actor=self._actor, seen=question.paths)).summary

        return Step(act, is_instant_decision=True)

    def pause(self) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            should_pause = api.pause_of(self._workspace) is None
            api.pause(self._workspace, should_pause, actor=self._actor)
            if should_pause:
                return "Paused: no agent is sent back or refused."
            return "Agents are supervised again."

        return Step(act)

    def _verdict_subject(self, verb: str) -> str:
        """Returns the id of the selected judgment or accepted risk. Any other selection gives its mission's id."""
        if isinstance(self._item, Agent):
            awaited = (status for status in self._evaluation.board.unmet if status.id in self._item.session.gates)
            if found := next((one for one in awaited if one.traits.approval is not Approval.NONE), None):
                return found.id
            raise RefusedError("Nothing of this agent's waits for your approval. v shows its work.")
        if isinstance(self._target, Gate):
            status = self._status()
            withdraws_risk = verb == "Reject" and status.state == ACCEPTED_RISK
            if status.traits.approval is not Approval.NONE or status.is_escalated or withdraws_risk:
                return self._target.id
        return self._mission().id

    def _verdict(self, choices: Sequence[str]) -> Step:
        """Asks for a verdict on the selected gate if it takes one, and otherwise on its mission's plan."""
        name = self._verdict_subject(choices[0])
        gate = api.decided_gate(self._evaluation, name)
        reason = Field("Reason", "why; it stays on the record")
        if choices[0] == "Approve":
            reason = Field("Reason", "optional for an approval; it stays on the record", is_optional=True)
        form, seen = self._form(choices[0], gate, [reason], choices)

        def act(choice: str, values: Mapping[str, str]) -> str:
            action = api.approve if choice == "Approve" else api.reject
            record = action(self._workspace, name, reason=values["Reason"], actor=self._actor, seen=seen)
            return api.event_of(record).summary

        return Step(act, form)

    def approve(self) -> Step:
        if self._decision:
            return self._rule_on(self._decision, "Accept")
        if question := question_of(self._item):
            return self._grant(question)
        return self._verdict(["Approve", "Reject"])

    def reject(self) -> Step:
        if self._decision:
            return self._rule_on(self._decision, "Deprecate")
        if question := question_of(self._item):
            return self._answer(question)
        return self._verdict(["Reject"])

    def accept_risk(self) -> Step:
        status = self._status()
        if not status.can_be_risked:
            raise RefusedError(f"{status.id} has no risk to accept: {status.reason}")
        fields = [
            Field("Reason", "why work may go on despite it"),
            Field("Until", "YYYY-MM-DD; empty: for today's files only"),
        ]
        form, seen = self._form("Accept the risk of", status.gate, fields, ["Accept", "Accept and draft an MDR"])

        def act(choice: str, values: Mapping[str, str]) -> str:
            until = read_day(values["Until"]) if values["Until"] else None
            record = api.accept_risk(
                self._workspace, status.id, reason=values["Reason"], until=until, actor=self._actor, seen=seen
            )
            if choice != "Accept":
                title = f"Accept the risk of {status.id}"
                draft = api.decide(
                    self._workspace, title, rationale=values["Reason"], gate=status.id, actor=self._actor
                )
                return f"{api.event_of(record).summary}. Drafted {draft.id}."
            return api.event_of(record).summary

        return Step(act, form)

    def bind(self) -> Step:
        status = self._status()
        if status.gate.notes.suggested_command is None:
            raise RefusedError(f"{status.id} is not a criterion in prose.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            return f"{api.bind(self._workspace, status.id, run=values['Command']).gate} now decides it."

        fields = [Field("Command", "one that exits 0 when it holds", status.gate.notes.suggested_command)]
        return Step(act, Form(f"Let a command decide {status.id}", fields, ["Bind"], [Section("", status.gate.title)]))

    def _edit_draft(self, draft: Decision) -> Step:
        if not draft.is_draft:
            raise RefusedError(f"{draft.id} is {draft.status}; d drafts one to supersede it.")

        def act(choice: str, values: Mapping[str, str]) -> str:
            api.edit_draft(self._workspace, draft.file, values["Text"] + "\n", seen=draft.text)
            return f"Saved {draft.id}."

        return Step(act, Form(f"Edit {draft.id}", [Field("Text", value=draft.text, is_long=True)], ["Save"]))

    def _rule_on(self, decision: Decision, choice: str) -> Step:
        def act(choice: str, values: Mapping[str, str]) -> str:
            status = "Active" if choice == "Accept" else "Deprecated"
            record = api.rule_on(
                self._workspace,
                decision.file,
                status,
                supersedes=values.get("Supersedes", ""),
                reason=values["Reason"],
                actor=self._actor,
                seen=decision.text,
            )
            return api.event_of(record).summary

        fields = [Field("Reason", "why; it stays on the record")]
        if choice == "Accept":
            fields.append(Field("Supersedes", "an earlier record's number, if any"))
        return Step(act, Form(f"{choice} {decision.id}", fields, [choice], [Section("", decision.text, MARKDOWN)]))

    def decide(self) -> Step:
        context = ""
        if isinstance(self._target, Gate):
            context = api.decision_context(self._evaluation, self._target)
        fields = [
            Field("Title"),
            Field("Context", "what makes it necessary", context),
            Field("Decision"),
            Field("Rationale"),
        ]

        def act(choice: str, values: Mapping[str, str]) -> str:
            texts = {name: values[name.title()] for name in ("context", "decision", "rationale")}
            draft = api.decide(self._workspace, values["Title"], gate=None, actor=self._actor, **texts)
            return f"Drafted {draft.id}. In pane 4, e edits it."

        return Step(act, Form("Draft a decision record", fields, ["Draft"]))
