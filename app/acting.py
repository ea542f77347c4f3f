"""Carries out the dashboard's acting keys: each on a thread of its own, with its dialog in between."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import TYPE_CHECKING

from ..domain.errors import ChangedError, GatedeckError
from ..widgets.view import Item
from .details import target_of

if TYPE_CHECKING:
    from ..widgets.form_dialog import Answer
    from .dashboard import Dashboard
    from .intents import Step


class Acting:
    def __init__(self, app: "Dashboard") -> None:
        self._app = app
        self._cancels: dict[Thread, Event] = {}
        # What was typed into a dialog that was cancelled or refused, to be offered again.
        self._unsent: dict[str, Mapping[str, str]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._cancels)

    def cancel(self) -> None:
        for cancel in list(self._cancels.values()):
            cancel.set()

    def finish(self) -> None:
        self.cancel()
        for thread in list(self._cancels):
            thread.join()

    def in_thread(self, work: Callable[[Event], object]) -> None:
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
        self._cancels[thread] = Event()
        thread.start()

    def intend(self, name: str, item: Item | None, complaint: str = "") -> None:
        self._app.hold_keys()
        self.in_thread(partial(self._begin, name, item, complaint))

    def _begin(self, name: str, item: Item | None, complaint: str, cancel: Event) -> None:
        from ..domain.actions.running import RunOptions

        app = self._app
        options = RunOptions(listener=lambda outcome: app.reload(), cancel=cancel)
        try:
            module, method = name.split(".")
            intents = getattr(import_module(f".intents.{module}", __package__), module.title())
            step: Step = getattr(intents(app.workspace, app.workspace.evaluate(), item, options), method)()
        except (GatedeckError, OSError):
            app.later(app.release_keys, False)
            raise
        if step.form is None:
            app.later(app.release_keys, True)
            app.later(app.tell, step.act("", {}))
            return
        key = f"{name} {getattr(target_of(item) or item, 'id', '')}"
        typed = self._unsent.get(key, {})
        fields = [field._replace(value=typed.get(field.name, field.value)) for field in step.form.fields]

        def act(answer: "Answer", cancel: Event) -> None:
            try:
                app.later(app.tell, step.act(answer.choice or "", answer.values))
            except GatedeckError as error:
                changed = "It changed while you were deciding. This is how it stands now."
                app.later(self.intend, name, item, changed if isinstance(error, ChangedError) else str(error))
            else:
                self._unsent.pop(key, None)

        def answered(answer: "Answer | None") -> None:
            if answer:
                self._unsent[key] = answer.values
            if answer and answer.choice:
                self.in_thread(partial(act, answer))

        app.later(app.ask, step.form._replace(fields=fields, complaint=complaint), answered)
