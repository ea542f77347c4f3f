"""The hook at a stop: it holds an agent whose work is not done, and never traps one."""

import time
from collections.abc import Iterable, Sequence

from gatedeck.domain import activity
from gatedeck.domain.agents.hooks import SessionHooks
from gatedeck.domain.agents.pause import pause_of
from gatedeck.domain.agents.stop_policy import changes_during, duties, stop_message, topic_of
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.agents import GAVE_UP, HELD, IDLE, IN_PLAN_MODE, WAITING, WORKING, Stop
from gatedeck.domain.model.board import ERROR, needs_human
from gatedeck.domain.sources.project.format import PROJECT_FILE
from gatedeck.domain.text import join_first, one_line

MOST_HOLDS = 3
_MOST_TOPICS = 50
_AT_A_QUESTION = "it has put a question"
_ECHO_SECONDS, _MOST_ECHOES = 5, 2


class StopHook(SessionHooks):
    def _evaluate(self) -> Evaluation:
        if self._evaluation is None:
            activity.agent_has_acted(self._inputs)
        return super()._evaluate()

    def shares_repository(self, other: "StopHook") -> bool:
        return self._workspace.git.layout.common_dir == other._workspace.git.layout.common_dir

    def on_stop(self, identity: str, *, is_busy: bool = False, is_planning: bool = False) -> str:
        """The words that hold the agent, or none. `identity` is the same for two calls about one stop."""
        errors = self._evaluate().board.errors
        judge = self if errors else self._where_its_claim_is()
        with judge._updating():
            # It is prompted where it sits, and held where its claim is.
            if self._session.counted_from > judge._session.counted_from:
                judge._session = judge._session.counting_afresh(self._session.counted_from)
            last = Stop(*judge._session.last_stop)
            is_same = bool(identity) and identity == last.identity and self._now - last.answered < _ECHO_SECONDS
            if (is_same or self._caller.began < last.answered) and last.reply and last.echoes < _MOST_ECHOES:
                stop = last._replace(echoes=last.echoes + 1)
            else:
                reply = judge._verdict(is_busy, is_planning, "" if judge is self else judge._workspace.root)
                stop = Stop(identity, time.time(), 0, reply)
            judge._session = judge._session._replace(last_stop=stop)
        if not (stop.reply or is_busy):
            for hook in {self, judge}:
                hook._note_stopped()
        return stop.reply

    def on_exit(self, error: str) -> None:
        """For the process that ran an agent's program, once that has ended. Nothing can hold the agent now."""
        with self._updating():
            if error:
                self._becomes(GAVE_UP, error)
            elif self._questions():
                self._becomes(IDLE, _AT_A_QUESTION)
            else:
                self._judge("", can_hold=False)
        self._note_stopped()

    def _verdict(self, is_busy: bool, is_planning: bool, elsewhere: str) -> str:
        if news := self._news():
            self._becomes(HELD, "it is told of your message")
            return news
        if pause_of(self._workspace, self._evaluate()):
            self._becomes(IDLE, "let go, as the supervisor is paused")
        elif is_busy:
            self._becomes(WORKING, "in the background")
        elif is_planning:
            self._becomes(IDLE, IN_PLAN_MODE)
        elif self._questions():
            self._becomes(IDLE, _AT_A_QUESTION)
        else:
            return self._judge(elsewhere, can_hold=True)
        return ""

    def _judge(self, elsewhere: str, *, can_hold: bool) -> str:
        evaluation = self._evaluate()
        changes = changes_during(self._session, evaluation.inputs)
        todo, awaited, running, left, old_failures = duties(
            self._session, changes, evaluation, self._present_sessions, self.own_claims, self._claims
        )
        yours = [status.id for status in awaited if needs_human(status) or status.state == ERROR]
        self._session = self._session._replace(awaited=yours)
        if errors := evaluation.board.file_errors:
            error = one_line(str(errors[0]), 160)
            is_its_doing = errors[0].file == PROJECT_FILE and PROJECT_FILE in changes
            if can_hold and is_its_doing and error not in self._session.told:
                self._note_told([error])
                self._becomes(HELD, f"as it has broken {PROJECT_FILE}")
                return f"gatedeck: your work is not done; nothing can be checked until you fix this: {error}"
            self._becomes(WAITING if can_hold else GAVE_UP, f"let go, as a file is broken: {error}")
        elif todo and not can_hold:
            self._becomes(GAVE_UP, f"on {join_first([s.id for s in todo])}", [s.id for s in todo])
        elif todo:
            self._note_told(filter(None, map(topic_of, todo)))
            if self._holds([s.id for s in todo], left):
                return stop_message(todo, self.own_claims, elsewhere, evaluation)
        elif yours:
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
