"""Carries out the dashboard's acting keys: each on a thread of its own, with its dialog in between."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import TYPE_CHECKING

from gatedeck.app.dashboard.host import Host
from gatedeck.app.dashboard.selection import target_of, worktree_of
from gatedeck.domain import api
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.views import Section
from gatedeck.domain.text import pluralize
from gatedeck.widgets.view import Item

if TYPE_CHECKING:
    from gatedeck.app.dashboard.actions.base import Step
    from gatedeck.widgets.form_dialog import Answer, Form

# The keys that answer all the marked gates at once.
_FOR_MANY = ("decide.evidence", "decide.approve", "decide.reject", "decide.accept_risk")
_CHANGED = "It, or a file in its scope, changed while you were deciding. This is how it stands now."


class ActionRunner:
    def __init__(self, app: Host) -> None:
        self._app = app
        self._cancels: dict[Thread, Event] = {}
        # What was typed into a dialog that was cancelled or refused, to be offered again; and what it was typed under.
        self._unsent: dict[str, tuple[Mapping[str, str], Form]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._cancels)

    @property
    def has_unsent_text(self) -> bool:
        return any(typed for typed, _ in list(self._unsent.values()))

    def cancel(self) -> None:
        for cancel in list(self._cancels.values()):
            cancel.set()

    def finish(self) -> None:
        self.cancel()
        for thread in list(self._cancels):
            thread.join()

    def in_thread(self, work: Callable[[Event], object], cancel: Event | None = None) -> None:
        def guarded() -> None:
            try:
                work(self._cancels[thread])
            except (GatedeckError, OSError) as error:
                self._app.later(self._app.tell, str(error), True)
            except Exception as error:  # A bug: the app ends, and the command reports it.
                self._app.crash(error)
            finally:
                del self._cancels[thread]
                self._app.reload()

        thread = Thread(target=guarded)
        self._cancels[thread] = cancel or Event()
        thread.start()

    def intend(self, name: str, item: Item | None, complaint: str = "") -> None:
        self._app.type_ahead.hold()
        self.in_thread(partial(self._begin, name, item, self._app.marked, complaint))

    def _steps(
        self, name: str, items: Sequence[Item | None], cancel: Event, marked: Sequence[GateStatus] = ()
    ) -> list[Step]:
        """Each in the worktree that its item stands in."""

        module, method = name.split(".")
        intents = getattr(import_module(f"gatedeck.app.dashboard.actions.{module}"), f"{module.title()}Keys")
        options = api.RunOptions(listener=lambda outcome: self._app.reload(), cancel=cancel)
        places = {root: api.Workspace(root) if root else self._app.workspace for root in map(worktree_of, items)}
        evaluations = {root: workspace.evaluate() for root, workspace in places.items()}
        steps = []
        for item in items:
            root = worktree_of(item)
            marked_there = [status.id for status in marked if status.worktree == root]
            steps.append(getattr(intents(places[root], evaluations[root], item, options, marked_there), method)())
        return steps

    def _together(self, name: str, marked: Sequence[GateStatus], cancel: Event) -> Step:
        """One dialog that shows every gate, and one answer for them all."""
        from gatedeck.app.dashboard.actions.base import Step

        is_run = name not in _FOR_MANY
        items = list({status.worktree: status for status in marked}.values()) if is_run else marked
        steps = self._steps(name, items, cancel, marked)

        def act(choice: str, values: Mapping[str, str]) -> str:
            said = []
            for status, step in zip(items, steps, strict=True):
                said.append(step.act(choice, values))
                self._app.later(self._app.unmark, None if is_run else status)
            return "\n".join(said)

        if is_run:
            return Step(act)
        forms = [step.form for step in steps if step.form]
        for status, form in zip(marked, forms, strict=True):
            if [one.id for one in form.covers] != [status.id] or form.choices[0] != forms[0].choices[0]:
                raise RefusedError(f"{status.id} cannot be answered in this way; unmark it.")
        sections = [part for form in forms for part in (Section(f"── {form.title}", ""), *form.sections)]
        choices = [choice for choice in forms[0].choices if all(choice in form.choices for form in forms)]
        covers = [one for form in forms for one in form.covers]
        title = f"{forms[0].verb} {pluralize(len(marked), 'gate')}"
        return Step(act, forms[0]._replace(title=title, choices=choices, sections=sections, covers=covers))

    def _begin(self, name: str, item: Item | None, marked: Sequence[GateStatus], complaint: str, cancel: Event) -> None:
        app, is_for_many = self._app, marked and name in (*_FOR_MANY, "work.run")
        key = name if is_for_many else f"{name} {getattr(target_of(item) or item, 'id', '')}"
        try:
            step = self._together(name, marked, cancel) if is_for_many else self._steps(name, [item], cancel)[0]
        except (GatedeckError, OSError):
            app.later(app.type_ahead.discard)
            if complaint and key in self._unsent:
                # What it was typed for is gone, perhaps renamed. The same key offers it again, on any row.
                self._unsent[name] = self._unsent.pop(key)
            raise
        if step.form is None:
            app.later(app.type_ahead.release)
            if complaint:
                # With nothing left to ask again, acting again would be unasked.
                raise RefusedError(complaint)
            app.later(app.tell, step.act("", {}))
            return
        fresh = step.form
        if key not in self._unsent and name in self._unsent:
            self._unsent[key] = self._unsent.pop(name)
            complaint = complaint or f"This text was typed under: {self._unsent[key][1].title}"
        typed, earlier = self._unsent.get(key, ({}, fresh))

        def act(answer: Answer, cancel: Event) -> None:
            try:
                app.later(app.tell, step.act(answer.choice or "", answer.values))
            except GatedeckError as error:
                app.later(self.intend, name, item, _CHANGED if isinstance(error, ChangedError) else str(error))
            else:
                self._unsent.pop(key, None)

        def answered(answer: Answer | None) -> None:
            if answer:
                edits = fresh.edits(answer.values)
                # Until it is answered, a text that is half edited still rests on the older file.
                self._unsent[key] = edits, earlier if edits and typed and not answer.choice else fresh
            if answer and answer.choice:
                # The step was made with this event, so that is the one to stop it.
                self.in_thread(partial(act, answer), cancel)

        form = fresh.resumed(typed, earlier, has_changed=complaint == _CHANGED)
        app.later(app.ask, form._replace(complaint=form.complaint or complaint), answered)
