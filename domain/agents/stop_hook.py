"""The hook at a stop: it holds an agent whose work is not done, and never traps one."""

import time
from collections.abc import Iterable, Sequence

from gatedeck.domain import activity
from gatedeck.domain.agents.claims import CLAIMS, ClaimNote
from gatedeck.domain.agents.hooks import SessionHooks
from gatedeck.domain.agents.pause import pause_of
from gatedeck.domain.agents.stop_policy import changes_during, duties, stop_message, topic_of
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import GAVE_UP, HELD, IDLE, WAITING, WORKING, Stop
from gatedeck.domain.model.board import ERROR, needs_human
from gatedeck.domain.sources.project.format import PROJECT_FILE
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace

MOST_HOLDS = 3
_MOST_TOPICS = 50
_ECHO_SECONDS, _MOST_ECHOES = 5, 2


class StopHook(SessionHooks):
    def _evaluate(self) -> Evaluation:
        if self._evaluation is None:
            activity.agent_has_acted(self._inputs)
        return super()._evaluate()

    def _made_any(self, notes: Iterable[ClaimNote]) -> bool:
        return any(note.location[0] == self._session.id for note in notes)

    def _where_its_claim_is(self) -> "StopHook":
        """An agent can work in another worktree without ever moving into it."""
        for storage in () if self._own else self._workspace.every_storage(self._evaluate())[1:]:
            if self._made_any(CLAIMS.all(storage)):
                there = StopHook(Workspace(storage.root), self._caller)
                if there._own:
                    return there
        return self

    def on_stop(self, identity: str, *, is_busy: bool = False) -> str:
        """The words that hold the agent, or none. `identity` is the same for two calls about one stop."""
        errors = self._evaluate().board.errors
        judge = self if errors else self._where_its_claim_is()
        with judge._updating():
            # It is prompted where it sits, and held where its claim is.
            if self._session.counted_from > judge._session.counted_from:
                judge._session = judge._session.counting_afresh(self._session.counted_from)
            last = Stop(*judge._session.last_stop)
            is_same = bool(identity) and identity == last.identity and self._now - last.answered < _ECHO_SECONDS
            if (is_same or self._caller.launched < last.answered) and last.reply and last.echoes < _MOST_ECHOES:
                stop = last._replace(echoes=last.echoes + 1)
            else:
                reply = judge._verdict(is_busy, "" if judge is self else judge._workspace.root)
                stop = Stop(identity, time.time(), 0, reply)
            judge._session = judge._session._replace(last_stop=stop)
        if not (stop.reply or is_busy):
            for hook in {self, judge}:
                hook._note_stopped()
        return stop.reply

    def _verdict(self, is_busy: bool, elsewhere: str) -> str:
        if pause_of(self._workspace, self._evaluate()):
            self._becomes(IDLE, "let go, as the supervisor is paused")
        elif news := self._news():
            self._becomes(HELD, "it is told of your answer")
            return news
        elif is_busy:
            self._becomes(WORKING, "in the background")
        elif self._questions():
            self._becomes(IDLE, "it has put a question")
        else:
            changes = changes_during(self._session, self._evaluate().inputs)
            todo, awaited, running, left, old_failures = duties(
                self._session,
                changes,
                self._evaluate(),
                self._present_sessions,
                self._own,
                self._claims,
            )
            if errors := self._evaluate().board.file_errors:
                error = one_line(str(errors[0]), 160)
                if errors[0].file == PROJECT_FILE and PROJECT_FILE in changes and error not in self._session.told:
                    self._note_told([error])
                    self._becomes(HELD, f"as it has broken {PROJECT_FILE}")
                    return f"gatedeck: your work is not done; nothing can be checked until you fix this: {error}"
                self._becomes(WAITING, f"let go, as a file is broken: {error}")
            elif todo:
                self._note_told(filter(None, map(topic_of, todo)))
                if self._holds([s.id for s in todo], left):
                    return stop_message(todo, self._own, elsewhere, self._evaluate())
            elif yours := [status.id for status in awaited if needs_human(status) or status.state == ERROR]:
                self._becomes(WAITING, f"for {join_first(yours)}", yours)
            elif awaited:
                self._becomes(GAVE_UP, f"it cannot meet {join_first([s.id for s in awaited])}", [s.id for s in awaited])
            elif running:
                self._becomes(IDLE, f"while {join_first(running)} runs", running)
            else:
                note = f"{join_first(old_failures)} fails, as it does on the base" if old_failures else ""
                self._becomes(IDLE, note, is_clear=True)
                self._session = self._session.counting_afresh(self._now)._replace(edited=())
        return ""

    def _note_told(self, topics: Iterable[str]) -> None:
        self._session = self._session._replace(told=[*self._session.told, *topics][-_MOST_TOPICS:])

    def _holds(self, gates: Sequence[str], left: int) -> bool:
        session = self._session
        if session.least_left is None or left < session.least_left:
            session = session._replace(holds=0, least_left=left)
        is_held = session.holds < MOST_HOLDS
        self._session = session._replace(holds=session.holds + is_held)
        count = f"{self._session.holds} of {MOST_HOLDS} times, " if is_held else ""
        self._becomes(HELD if is_held else GAVE_UP, f"{count}{'for' if is_held else 'on'} {join_first(gates)}", gates)
        return is_held
