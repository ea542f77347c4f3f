"""An agent's session, as its hooks move it on. No hook runs a check, and none passes a gate."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.agents import messages
from gatedeck.domain.agents.claims import CLAIMS, Claim, ClaimNote, claims_here, claims_of
from gatedeck.domain.agents.sessions import SESSIONS, STARTING_TREES, has_died, present, session_called
from gatedeck.domain.evaluation.recorded_definitions import with_recorded
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model.agents import (
    GONE,
    HELD,
    IDLE,
    WAITING,
    WORKING,
    Question,
    Session,
    SessionLocation,
    StartingTree,
)
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.paths import AGENTS
from gatedeck.domain.sources.loader import load_missions
from gatedeck.domain.system.pids import pid_space, serves_many_panes
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.text import one_line
from gatedeck.domain.workspace import Workspace

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation
    from gatedeck.domain.work.inputs import Inputs

_SHORT_BRIEF = 1900
_MOST_SUBAGENTS = 50
# A hook that changes nothing else is written down this often.
_HEARTBEAT_SECONDS = 30


class Caller(NamedTuple):
    """`launched` is when the hook's process began. `subagent` is the id by which one's own subagents know it."""

    location: SessionLocation
    agent: str
    pid: int = 0
    launched: float = math.inf
    subagent: str = ""


class SessionHooks:
    """For one hook of one session. `EditHook` adds the hook before a tool, and `StopHook` the one at a stop."""

    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace, self._storage, self._caller = workspace, workspace.storage, caller
        self._evaluation: Evaluation | None = None
        self._now = now = time.time()
        self._ledger_time = messages.ledger_time(self._storage)
        name = caller.location.session
        known = session_called(self._storage, name) if caller.subagent else SESSIONS.get(self._storage, name)
        self._was_absent = known is None or known.state == GONE or has_died(known)
        is_same_process = known and known.pid == caller.pid and known.socket == caller.location.socket
        is_paneless = not known.pane if known and is_same_process else serves_many_panes(caller.agent, caller.pid)
        self._pane = "" if is_paneless else caller.location.pane
        self._session = self._located(known or Session(name, caller.agent, now, now, 0))

    @property
    def has_work(self) -> bool:
        """A hook that is installed for a user fires in every folder, and must leave no trace in most."""
        return bool(self._session.seen) or self._workspace.is_in_use()

    @contextmanager
    def _updating(self) -> Iterator[None]:
        with lock_folder(os.path.dirname(self._storage.prepare(f"{AGENTS}/lock"))):
            before, pid = SESSIONS.get(self._storage, self._session.id) or self._session, self._caller.pid
            self._session = self._located(before)._replace(
                pid=pid, is_pid_sure=before.pid == pid > 1, pid_space=pid_space()
            )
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

    @cached_property
    def _ledger(self) -> Ledger:
        return self._evaluation.ledger if self._evaluation else self._workspace.ledger()

    @cached_property
    def _missions(self) -> Sequence[Mission]:
        """Closed ones too. Unlike an evaluation, this asks git nothing."""
        if self._evaluation:
            return self._evaluation.definitions.missions
        definitions = load_missions(self._storage, self._workspace.cache)
        return with_recorded(definitions, self._ledger).missions

    @cached_property
    def _claim_notes(self) -> list[ClaimNote]:
        return list(CLAIMS.all(self._storage))

    @cached_property
    def _claims(self) -> list[Claim]:
        return claims_here(self._claim_notes, self._missions, self._ledger) if self._claim_notes else []

    @cached_property
    def _present_sessions(self) -> list[Session]:
        session = self._session._replace(pid=self._caller.pid)
        return [session, *(o for o in present(self._storage) if o.id != session.id and not o.gives_way_to(session))]

    def _located(self, session: Session) -> Session:
        return session._replace(socket=self._caller.location.socket, pane=self._pane)

    @cached_property
    def _own(self) -> list[Claim]:
        return claims_of(self._session, self._present_sessions, self._claims)

    def _questions(self) -> list[Question]:
        return messages.questions_of(self._session, self._present_sessions, messages.QUESTIONS.all(self._storage))

    def _news(self) -> str:
        """Each piece is told once."""
        lines = []
        for question in (question for question in self._questions() if question.answer):
            lines.append(question.reply)
            messages.QUESTIONS.remove(self._storage, question.id)
        if (changed := self._ledger_time) != self._session.ledger_time:
            found = dict(messages.refusals_for(self._session, self._storage, self._ledger, self._own, self._claims))
            # A record of this very moment may yet be followed by one that leaves the folder's time as it is.
            settled = changed if changed < (self._now - 1) * 10**9 else 0
            self._session = self._session._replace(ledger_time=settled, heard=[*self._session.heard, *found])
            lines += found.values()
        if lines:
            self._session = self._session.counting_afresh(self._now)
        return "\n".join(f"gatedeck: {one_line(line, 1700 // len(lines))}" for line in lines)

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

    def on_start(self) -> str:
        from gatedeck.domain import activity
        from gatedeck.domain.evaluation.current_work import work_in_hand_if_any
        from gatedeck.domain.reports.brief import brief

        if self._was_absent:
            activity.session_opened(self._inputs, others_at_work=self._are_others_at_work)
        evaluation = self._evaluate()
        self._note_starting_tree()
        owner = evaluation.owner(self._own[0].owner.id) if self._own else work_in_hand_if_any(evaluation)
        if owner and not self._own and any(c.owner.id == owner.id and c.note.is_delegated for c in self._claims):
            owner = None
        with self._updating():
            # It has not been prompted yet; unless this is a compaction, which leaves it as it was.
            if self._was_absent:
                self._becomes(IDLE, is_clear=self._session.is_clear or not self._session.seen)
            return "\n\n".join(filter(None, (self._news(), brief(evaluation, owner, _SHORT_BRIEF).text)))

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
                is_answered = self._session.state not in (WORKING, HELD) and speaker != "program"
                for question in (question for question in self._questions() if is_answered and not question.answer):
                    messages.QUESTIONS.remove(self._storage, question.id)
                self._session = self._session.counting_afresh(self._now)
                self._becomes(WORKING)
            return self._news() if can_tell else ""

    def on_delegation(self) -> None:
        self._note_acting()
        with self._updating():
            self._becomes(WORKING)

    def on_tool_end(self, *, can_tell: bool) -> str:
        """No hook tells that a permission was given, but this one that the tool has run."""
        # The tool may have moved here and made edits, so this is too late for an outset.
        if not (self._session.seen or self._own):
            return ""
        with self._updating():
            if self._session.state == WAITING and not self._session.gates:
                self._becomes(WORKING)
            return self._news() if can_tell else ""

    def on_interrupt(self) -> None:
        with self._updating():
            self._becomes(IDLE, "interrupted")
        self._note_stopped()

    def on_notice(self, message: str, *, is_idle: bool) -> None:
        """A reminder that it is idle is no news of an agent whose stop was seen."""
        with self._updating():
            if not is_idle or self._session.state in (WORKING, HELD):
                self._becomes(WAITING, one_line(message, 200) or "it asks for permission")

    def on_end(self) -> None:
        with self._updating():
            self._becomes(GONE, gates=self._session.gates, is_clear=self._session.is_clear)
        self._note_stopped()
