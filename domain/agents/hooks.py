"""An agent's session, as its hooks move it on. No hook runs a check, and none passes a gate."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from gatedeck.domain.agents import messages
from gatedeck.domain.agents.claims import CLAIMS
from gatedeck.domain.agents.repositories import register_repository
from gatedeck.domain.agents.session_context import SessionContext
from gatedeck.domain.agents.sessions import SESSIONS, STARTING_TREES, has_died, lock_sessions, session_called
from gatedeck.domain.model.agents import (
    GAVE_UP,
    GONE,
    HELD,
    IDLE,
    INTERRUPTED,
    WAITING,
    WORKING,
    Session,
    SessionLocation,
    StartingTree,
)
from gatedeck.domain.system.pids import is_running, pid_space, serves_many_panes
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.text import literal, one_line
from gatedeck.domain.workspace import Workspace

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation
    from gatedeck.domain.work.inputs import Inputs

_SHORT_BRIEF = 1900
_MOST_SUBAGENTS = 50
# Codex moves a longer reply to a file. What does not fit is told at the next hook.
_MOST_NEWS_CHARACTERS = 6000
# A hook that changes nothing else is written down this often.
_HEARTBEAT_SECONDS = 30


class Caller(NamedTuple):
    """`began` is when the hook's process did. `subagent` is the id by which one's own subagents know it."""

    location: SessionLocation
    agent: str
    pid: int = 0
    began: float = math.inf
    subagent: str = ""
    is_subagent: bool = False
    # The id that `launch` gave the session, which its program has inherited.
    launch_id: str = ""


def _is_launched(caller: Caller, storage: Storage) -> bool:
    """An agent that the launched one has started inherits its variables, and is a session of its own."""
    if not caller.launch_id:
        return False
    launched = SESSIONS.get(storage, caller.launch_id)
    if launched is None or launched.reported_id in ("", caller.location.session) or launched.pid == caller.pid:
        return True
    return not (launched.is_pid_sure and is_running(launched.pid))


class SessionHooks(SessionContext):
    """For one hook of one session. `EditHook` adds the hook before a tool, and `StopHook` the one at a stop."""

    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        storage, self._caller = workspace.storage, caller
        self._now = now = time.time()
        self._ledger_time = messages.ledger_time(storage)
        self._is_launched = _is_launched(caller, storage)
        name = caller.launch_id if self._is_launched else caller.location.session
        known = session_called(storage, name) if caller.subagent else SESSIONS.get(storage, name)
        self._was_absent = known is None or known.state == GONE or has_died(known)
        is_same_process = known and known.pid == caller.pid and known.socket == caller.location.socket
        is_paneless = not known.pane if known and is_same_process else serves_many_panes(caller.agent, caller.pid)
        self._pane = "" if is_paneless else caller.location.pane
        super().__init__(workspace, self._located(known or Session(name, caller.agent, now, now, 0)))

    @property
    def knows_the_session(self) -> bool:
        return bool(self._session.seen)

    @property
    def has_work(self) -> bool:
        """A hook that is installed for a user fires in every folder, and must leave no trace in most."""
        return self.knows_the_session or self._workspace.is_in_use()

    @contextmanager
    def _updating(self) -> Iterator[None]:
        with lock_sessions(self._storage):
            before, pid = SESSIONS.get(self._storage, self._session.id) or self._session, self._caller.pid
            self._session = self._located(before)._replace(is_pid_sure=before.pid == pid > 1, pid_space=pid_space())
            if self._is_launched and not self._caller.subagent:
                self._session = self._session._replace(reported_id=self._caller.location.session)
            if (subagent := self._caller.subagent) and subagent not in before.subagents:
                self._session = self._session._replace(subagents=[*before.subagents, subagent][-_MOST_SUBAGENTS:])
            yield
            if self._session != before or self._now - before.seen > _HEARTBEAT_SECONDS:
                SESSIONS.put(self._storage, before.id, self._session._replace(seen=self._now))

    def _becomes(self, state: str, note: str = "", gates: Sequence[str] = (), *, is_clear: bool = False) -> None:
        self._session = self._session.becomes(state, self._now, note, gates)._replace(is_clear=is_clear)

    @cached_property
    def _inputs(self) -> Inputs:
        return self._workspace.inputs()

    def _evaluate(self) -> Evaluation:
        """Evaluates the workspace, once. Whatever is read after that is taken from this evaluation."""
        if self._evaluation is None:
            self._evaluation = self._workspace.evaluate(self._inputs)
        return self._evaluation

    def _located(self, session: Session) -> Session:
        return session._replace(socket=self._caller.location.socket, pane=self._pane, pid=self._caller.pid)

    def _where_its_claim_is(self) -> Self:
        """An agent can work in another worktree without ever moving into it, and so can its subagents."""
        if self.own_claims:
            return self
        for storage in self._workspace.every_storage(self._evaluation)[1:]:
            if any(note.location[0] == self._session.id for note in CLAIMS.all(storage)):
                there = type(self)(Workspace(storage.root), self._caller)
                if there.own_claims:
                    return there
        return self

    def _news(self) -> str:
        """Each piece is told once."""
        unheard = self.unheard_news()
        lines: list[str] = []
        while unheard and (not lines or len("".join(lines)) + len(unheard[0].text) < _MOST_NEWS_CHARACTERS):
            news = unheard.pop(0)
            lines.append(f"gatedeck: {literal(news.text)[:_MOST_NEWS_CHARACTERS]}")
            messages.QUESTIONS.remove(self._storage, news.id)
            messages.MESSAGES.remove(self._storage, news.id)
            self._session = self._session._replace(heard=[*self._session.heard, news.id])
        # A record of this very moment may yet be followed by one that leaves the folder's time as it is.
        is_settled = not unheard and self._ledger_time < (self._now - 1) * 10**9
        self._session = self._session._replace(ledger_time=self._ledger_time if is_settled else 0, woken=0)
        if lines:
            self._session = self._session.counting_afresh(self._now)
        return "\n".join(lines)

    def _note_starting_tree(self, *, afresh: bool = False) -> None:
        """A session that is resumed, or whose context is compacted, keeps the one that it has."""
        if afresh or not self._session.seen:
            tree = self._inputs.checkout.tree
            starting_tree = StartingTree(tree.head, tree.branch, tree.dirty, list(self._inputs.known_changes))
            STARTING_TREES.put(self._storage, self._session.id, starting_tree)

    @property
    def _are_others_at_work(self) -> bool:
        return any(other.is_at_work for other in self._present_sessions[1:])

    def _note_acting(self) -> None:
        """For a tool or a subagent. Some agents have no hook for the prompt that came before it."""
        if not (self._session.seen and self._session.is_at_work):
            from gatedeck.domain import activity

            activity.agent_about_to_act(self._inputs)
        self._note_starting_tree()

    def _note_stopped(self) -> None:
        from gatedeck.domain import activity

        if not self._are_others_at_work:
            activity.agents_stopped(self._inputs, self._evaluation)

    def _brief(self) -> str:
        from gatedeck.domain.evaluation.current_work import work_in_hand_if_any
        from gatedeck.domain.reports.brief import brief

        evaluation, own = self._evaluate(), self.own_claims
        owner = evaluation.owner(own[0].owner.id) if own else work_in_hand_if_any(evaluation)
        if owner and not own and any(c.owner.id == owner.id and c.note.is_delegated for c in self._claims):
            owner = None
        return brief(evaluation, owner, _SHORT_BRIEF).text

    def on_start(self) -> str:
        from gatedeck.domain import activity

        if self._was_absent:
            activity.session_opened(self._inputs, others_at_work=self._are_others_at_work)
            register_repository(self._workspace)
        # A launched agent has its brief in its first prompt.
        brief = "" if self._is_launched and not self._session.reported_id else self._brief()
        self._note_starting_tree()
        with self._updating():
            # It has not been prompted yet; unless this is a compaction, which leaves it as it was.
            if self._was_absent:
                self._becomes(IDLE, is_clear=self._session.is_clear or not self._session.seen)
            return "\n\n".join(filter(None, (self._news(), brief)))

    def on_launch(self, *, can_tell: bool) -> str:
        """For the process that is about to start an agent's program. It stands in until that program's first hook."""
        from gatedeck.domain import activity

        activity.agent_prompted(self._inputs)
        self._note_starting_tree()
        with self._updating():
            news = self._news() if can_tell else ""
            self._session = self._session.counting_afresh(self._now)._replace(reported_id="")
            self._becomes(WORKING)
            return news

    def on_prompt(self, speaker: str, *, can_tell: bool) -> str:
        """Only a `human` ends a hold, whose words can come back as `gatedeck`'s. Its `program` answers nothing."""
        from gatedeck.domain import activity

        # A hold's words come back as a prompt, and that begins no new turn.
        if speaker == "human" or self._session.state != HELD:
            activity.agent_prompted(self._inputs)
        # What changed while it stood idle, with nothing left to do, was not its doing.
        self._note_starting_tree(afresh=self._session.is_clear)
        with self._updating():
            if speaker == "human" or self._session.state != HELD:
                # A human who speaks to an agent that stopped at its question has answered it there.
                is_answered = self._session.state not in (WORKING, HELD) and speaker in ("human", "unknown")
                for question in (question for question in self._questions() if is_answered and not question.answer):
                    messages.QUESTIONS.remove(self._storage, question.id)
                self._session = self._session.counting_afresh(self._now)._replace(woken=0)
                self._becomes(WORKING)
            return self._news() if can_tell else ""

    def on_delegation(self) -> None:
        self._note_acting()
        with self._updating():
            self._becomes(WORKING)

    def on_idle_exit(self) -> None:
        """For a launched agent whose program ends between turns. It keeps its state, and loses its process and pane."""
        with self._updating():
            pass

    def on_subagent_end(self) -> None:
        """For the worktree of one subagent. The session itself is elsewhere, so no note of it stays here."""
        SESSIONS.remove(self._storage, self._session.id)

    def on_tool_end(self, *, can_tell: bool) -> str:
        """No hook tells that a permission was given, but this one that the tool has run."""
        # The tool may have moved here and made edits, so this is too late for an outset.
        if not (self._session.seen or self.own_claims):
            return ""
        with self._updating():
            if self._session.state == WAITING and not self._session.gates:
                self._becomes(WORKING)
            return self._news() if can_tell else ""

    def on_interrupt(self, error: str = "") -> None:
        """For a turn that its user has broken off, or that an error has."""
        with self._updating():
            if error:
                self._becomes(GAVE_UP, f"its turn ended on {one_line(error, 200)}")
            else:
                self._becomes(IDLE, INTERRUPTED)
        self._note_stopped()

    def on_notice(self, message: str, *, is_idle: bool) -> None:
        """A reminder that it is idle is no news of an agent whose stop was seen."""
        with self._updating():
            if not is_idle or self._session.state in (WORKING, HELD):
                self._becomes(WAITING, one_line(message, 200) or "it asks for permission")

    def on_end(self) -> None:
        # A launched agent's session outlasts its program.
        if self._is_launched:
            return
        with self._updating():
            self._becomes(GONE, gates=self._session.gates, is_clear=self._session.is_clear)
        self._note_stopped()
