"""What each acting key of the dashboard asks, and which domain action it then calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gatedeck.app.dashboard.details import gate_headline, pictures
from gatedeck.app.dashboard.selection import target_of
from gatedeck.domain import api
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.agents import Agent
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.channels import DASHBOARD
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.views import Decision
from gatedeck.widgets.form_dialog import Field, Form
from gatedeck.widgets.view import Item, MissionTask


class Step(NamedTuple):
    """`act` takes the choice and the values of the form, if there is one, and says what it did."""

    act: Callable[[str, Mapping[str, str]], str]
    form: Form | None = None


def not_done(board: api.Board) -> RefusedError:
    causes = [*map(str, board.errors), *(f"{status.id} is {status.state}" for status in board.unmet)]
    return RefusedError("Not done: " + "; ".join(causes[:3]))


class KeyActions:
    """Each public method of a subclass is a key. One that cannot be taken raises RefusedError, saying why."""

    def __init__(
        self,
        workspace: api.Workspace,
        evaluation: api.Evaluation,
        item: Item | None,
        options: api.RunOptions,
        marked: Sequence[str] = (),
    ) -> None:
        self._workspace, self._evaluation, self._options = workspace, evaluation, options
        self._item, self._marked = item, marked
        self._target = target_of(item)
        self._task = item.task.id if isinstance(item, MissionTask) else ""
        self._decision = api.find_decision(workspace.storage, item.file) if isinstance(item, Decision) else None
        self._actor = api.Actor.here(workspace.git, DASHBOARD)

    def _status(self) -> GateStatus:
        status = self._evaluation.board.gate(self._target.id) if isinstance(self._target, Gate) else None
        if status is None:
            errors = self._evaluation.board.errors
            lack = f"{self._target.id} is no longer defined." if isinstance(self._target, Gate) else ""
            raise RefusedError(f"Mend this first: {errors[0]}" if errors else lack or "Select a gate first, in pane 2.")
        return status

    def _owner_id(self) -> str:
        if isinstance(self._item, Agent) and self._item.claims:
            return self._item.claims[0]
        if self._target is None:
            return self._evaluation.owner(None).id
        return self._target.owner if isinstance(self._target, Gate) else self._target.id

    def _form(self, title: str, gate: Gate, fields: Sequence[Field], choices: Sequence[str]) -> tuple[Form, str]:
        status = self._evaluation.board.gate(gate.id)
        sections = [
            *([gate_headline(status._replace(step=None))] if status else []),
            *api.explain_gate(self._evaluation, gate),
            *(pictures(status.record.data if status and status.record else {}, self._workspace.storage)),
        ]
        where = f" on {self._evaluation.board.branch}" if getattr(self._item, "worktree", "") else ""
        covers = [status._replace(worktree=getattr(self._item, "worktree", ""))] if status else []
        return Form(
            f"{title} {gate.id}{where}", fields, choices, sections, covers=covers, verb=title
        ), api.shown_binding(self._evaluation, gate)
