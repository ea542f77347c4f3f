"""What happens at each of an agent's hooks. Nothing here runs a check, and nothing here passes a gate."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from ..actor import Seat
from ..agents import guarding, news
from ..agents.claims import CLAIMS, Claim, claims_here, claims_of
from ..agents.pause import pause_of
from ..agents.sessions import (
    GAVE_UP,
    GONE,
    HELD,
    IDLE,
    OUTSETS,
    SESSIONS,
    WAITING,
    WORKING,
    Outset,
    Session,
    Stop,
    present,
)
from ..agents.shelf import AGENTS
from ..board import ERROR, needs_human
from ..evaluation import Evaluation
from ..ledger import Ledger
from ..model import Mission
from ..recorded_definitions import with_recorded
from ..sources import is_in_use, load_missions
from ..storage import exclusive
from ..words import one_line, some
from ..workspace import Workspace

MOST_HOLDS = 3
_SHORT_BRIEF = 1900
_MOST_EDITS = 500
# A hook that changes nothing else is written down this often.
_HEARTBEAT_SECONDS = 30
_ECHO_SECONDS, _MOST_ECHOES = 5, 2


class Caller(NamedTuple):
    """`launched` is when the hook's process began."""

    seat: Seat
    agent: str
    pid: int = 0
    launched: float = math.inf


class Writes(NamedTuple):
    """What a tool is about to do, by absolute paths. Those of a shell command are guesses, so less is refused."""

    edits: Sequence[str] = ()
    shell_writes: Sequence[str] = ()
    shell_removals: Sequence[str] = ()


class Supervisor:
    """For one hook of one session."""

    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace, self._storage, self._caller = workspace, workspace.storage, caller
        self._now = now = time.time()
        self._ledger_time = news.ledger_time(self._storage)
        known = SESSIONS.get(self._storage, caller.seat.session)
        self._session = self._seated(known or Session(caller.seat.session, caller.agent, now, now, 0))

    @property
    def has_work(self) -> bool:
        """A hook that is installed for a user fires in every folder, and must leave no trace in most."""
        return bool(self._session.seen) or is_in_use(self._workspace.storage, self._workspace.git)

    @contextmanager
    def _updating(self) -> Iterator[None]:
        with exclusive(os.path.dirname(self._storage.prepare(f"{AGENTS}/lock"))):
            before, pid = SESSIONS.get(self._storage, self._session.id) or self._session, self._caller.pid
            self._session = self._seated(before)._replace(pid=pid, is_pid_sure=before.pid == pid > 1)
            yield
            if self._session != before or self._now - before.seen > _HEARTBEAT_SECONDS:
                SESSIONS.put(self._storage, before.id, self._session._replace(seen=self._now))

    def _becomes(self, state: str, note: str = "", gates: Sequence[str] = ()) -> None:
        self._session = self._session.becomes(state, self._now, note, gates)._replace(is_clear=False)

    @cached_property
    def _evaluation(self) -> Evaluation:
        return self._workspace.evaluate()

    @cached_property
    def _ledger(self) -> Ledger:
        return self._evaluation.ledger if "_evaluation" in vars(self) else self._workspace.ledger()

    @cached_property
    def _missions(self) -> Sequence[Mission]:
        """Closed ones too. Unlike an evaluation, this asks git nothing."""
        if "_evaluation" in vars(self):
            return self._evaluation.definitions.missions
        definitions = load_missions(self._storage, self._workspace.cache)
        return with_recorded(definitions, self._ledger).missions

    @cached_property
    def _claims(self) -> list[Claim]:
        has_any = any(CLAIMS.all(self._storage))
        return claims_here(self._storage, self._missions, self._ledger) if has_any else []

    @cached_property
    def _company(self) -> list[Session]:
        session = self._session
        return [session, *(o for o in present(self._storage) if o.id != session.id and not o.shares_pane(session))]

    def _seated(self, session: Session) -> Session:
        return session._replace(socket=self._caller.seat.socket, pane=self._caller.seat.pane)

    @cached_property
    def _own(self) -> list[Claim]:
        return claims_of(self._session, self._company, self._claims)

    def _questions(self) -> list[news.Question]:
        return news.questions_of(self._session, self._company, news.QUESTIONS.all(self._storage))

    def _news(self) -> str:
        """Each piece is told once."""
        lines = []
        for question in (question for question in self._questions() if question.answer):
            lines.append(question.reply)
            news.QUESTIONS.remove(self._storage, question.id)
        if (changed := self._ledger_time) != self._session.ledger_time:
            found = dict(news.refusals_for(self._session, self._storage, self._ledger, self._own, self._claims))
            # A record of this very moment may yet be followed by one that leaves the folder's time as it is.
            settled = changed if changed < (self._now - 1) * 10**9 else 0
            self._session = self._session._replace(ledger_time=settled, heard=[*self._session.heard, *found])
            lines += found.values()
        if lines:
            self._session = self._session._replace(holds=0, least_left=None)
        return "\n".join(f"gatedeck: {one_line(line, 1700 // len(lines))}" for line in lines)

    def _note_outset(self, *, afresh: bool = False) -> None:
        """A session that is resumed, or whose context is compacted, keeps the one that it has."""
        if afresh or not self._session.seen:
            tree = self._workspace.facts().tree
            OUTSETS.put(self._storage, self._session.id, Outset(tree.head, tree.branch, tree.dirty))

    def on_start(self) -> str:
        from ..checkpoints import work_in_hand_if_any
        from ..context import brief

        self._note_outset()
        evaluation = self._evaluation
        owner = evaluation.owner(self._own[0].owner.id) if self._own else work_in_hand_if_any(evaluation)
        if owner and not self._own and any(c.owner.id == owner.id and c.note.is_delegated for c in self._claims):
            owner = None
        with self._updating():
            self._becomes(WORKING)
            return "\n\n".join(filter(None, (self._news(), brief(evaluation, owner, _SHORT_BRIEF).text)))

    def on_prompt(self, *, can_tell: bool, is_automatic: bool = False) -> str:
        """Its human has spoken to it, unless it is held: some agents hand our own words back as a prompt."""
        # What changed while it stood idle, with nothing left to do, was not its doing.
        self._note_outset(afresh=self._session.is_clear)
        with self._updating():
            if self._session.state != HELD:
                # A human who speaks to an agent that stopped at its question has answered it there.
                is_answered = self._session.state != WORKING and not is_automatic
                for question in (question for question in self._questions() if is_answered and not question.answer):
                    news.QUESTIONS.remove(self._storage, question.id)
                self._session = self._session._replace(holds=0, least_left=None)
                self._becomes(WORKING)
            return self._news() if can_tell else ""

    def on_notice(self, message: str, *, is_idle: bool) -> None:
        """A reminder that it is idle is no news of an agent whose stop was seen."""
        with self._updating():
            if not is_idle or self._session.state in (WORKING, HELD):
                self._becomes(WAITING, one_line(message, 200) or "it asks for permission")

    def on_end(self) -> None:
        with self._updating():
            self._becomes(GONE, gates=self._session.gates)

    def _objection(self, path: str, *, is_edit: bool) -> str:
        def against(missions: Sequence[Mission]) -> str:
            ids = {mission.id for mission in missions}
            claims = [claim for claim in self._own or self._claims if claim.mission.id in ids]
            return guarding.forbidding(path, missions, claims) or (guarding.fencing(path, claims) if is_edit else "")

        # Nearly every edit is in bounds, and for those git need not be asked.
        if not against(self._missions) or pause_of(self._workspace):
            return ""
        missions = guarding.open_missions(self._evaluation)
        is_unjudged = self._evaluation.facts.is_ignored(path) and not guarding.forbidding(path, missions, self._own)
        return "" if is_unjudged else against(missions)

    def _objection_elsewhere(self, there: Workspace, path: str, *, is_edit: bool) -> str:
        judge = Supervisor(there, self._caller)
        is_a_sibling = any(storage.root == there.root for storage in self._workspace.every_storage())
        if is_a_sibling and self._own and not judge._own and not pause_of(self._workspace):
            return f"{path} is in another worktree. You hold {self._own[0].owner.id} in {self._workspace.root}."
        return judge._objection(path, is_edit=is_edit) if is_a_sibling or judge._session.seen else ""

    def _objections(self, writes: Writes) -> Iterator[str]:
        if any(guarding.is_the_record(os.path.realpath(path)) for paths in writes for path in paths):
            yield guarding.RECORD_OBJECTION
        for path in (*writes.edits, *writes.shell_writes):
            real = folder = os.path.realpath(path)
            while not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            there, is_edit = Workspace.open(folder), path in writes.edits
            if there.root == self._workspace.root:
                yield self._objection(os.path.relpath(real, there.root), is_edit=is_edit)
            elif os.path.exists(there.storage.path(".git")) or there.storage.names(".mission"):
                yield self._objection_elsewhere(there, os.path.relpath(real, there.root), is_edit=is_edit)
        for path in filter(os.path.lexists, writes.shell_removals):
            inside = os.path.relpath(path, self._workspace.root)
            if inside.startswith(".."):
                continue
            objection = self._objection(f"{inside}/*" if os.path.isdir(path) else inside, is_edit=False)
            # What is new to git, and not ignored, it may well have made itself; to remove that is to make amends.
            if objection and not self._workspace.git.ask("ls-files", "--others", "--exclude-standard", "--", inside):
                yield objection

    def on_tool(self, writes: Writes, *, is_main_thread: bool = True, calls_us: bool = False) -> tuple[str, str]:
        """Why the tool must not run, and any news."""
        self._note_outset()
        objection = next(filter(None, self._objections(writes)), "")
        paths = (
            os.path.relpath(os.path.realpath(p), self._workspace.root) for p in (*writes.edits, *writes.shell_writes)
        )
        with self._updating():
            if objection:
                self._becomes(WORKING, f"refused: {objection.partition('. ')[0]}")
            else:
                edited = list(dict.fromkeys([*self._session.edited, *paths]))[-_MOST_EDITS:]
                self._session = self._session._replace(
                    edited=edited, called=self._now if calls_us else self._session.called
                )
                if self._session.state != WORKING:
                    self._becomes(WORKING)
            return objection and f"gatedeck: {objection}", self._news() if is_main_thread else ""

    def _where_its_claim_is(self) -> "Supervisor":
        """An agent can work in another worktree without ever moving into it."""
        for storage in () if self._own else self._workspace.every_storage(self._evaluation)[1:]:
            if any(note.seat[0] == self._session.id for note in CLAIMS.all(storage)):
                there = Supervisor(Workspace(storage.root), self._caller)
                if there._own:
                    return there
        return self

    def on_stop(self, identity: str, *, is_busy: bool = False, is_aborted: bool = False) -> str:
        """The words that hold the agent, or none. `identity` is the same for two calls about one stop."""
        errors = self._evaluation.board.errors
        judge = self if errors else self._where_its_claim_is()
        with judge._updating():
            last = Stop(*judge._session.last_stop)
            is_same = bool(identity) and identity == last.identity and self._now - last.answered < _ECHO_SECONDS
            if (is_same or self._caller.launched < last.answered) and last.reply and last.echoes < _MOST_ECHOES:
                stop = last._replace(echoes=last.echoes + 1)
            else:
                reply = judge._verdict(is_busy, is_aborted, "" if judge is self else judge._workspace.root)
                stop = Stop(identity, time.time(), 0, reply)
            judge._session = judge._session._replace(last_stop=stop)
        return stop.reply

    def _verdict(self, is_busy: bool, is_aborted: bool, elsewhere: str) -> str:
        from ..agents.stopping import duties, holding_words

        if is_aborted:
            self._becomes(IDLE, "interrupted")
        elif pause_of(self._workspace, self._evaluation):
            self._becomes(IDLE, "let go, as the supervisor is paused")
        elif told := self._news():
            self._becomes(HELD, "it is told of your answer")
            return told
        elif is_busy:
            self._becomes(WORKING, "in the background")
        elif self._questions():
            self._becomes(IDLE, "it has put a question")
        else:
            todo, awaited, left = duties(self._session, self._evaluation, self._company, self._own, self._claims)
            if errors := [problem for problem in self._evaluation.board.errors if problem.file != "."]:
                self._becomes(WAITING, f"let go, as a file is broken: {one_line(str(errors[0]), 160)}")
            elif todo:
                return holding_words(todo, self._own, elsewhere) if self._holds([s.id for s in todo], left) else ""
            elif yours := [status.id for status in awaited if needs_human(status) or status.state == ERROR]:
                self._becomes(WAITING, f"for {some(yours)}", yours)
            elif awaited:
                self._becomes(GAVE_UP, f"it cannot meet {some([s.id for s in awaited])}", [s.id for s in awaited])
            else:
                self._becomes(IDLE)
                self._session = self._session._replace(holds=0, least_left=None, is_clear=True, edited=())
        return ""

    def _holds(self, gates: Sequence[str], left: int) -> bool:
        session = self._session
        if session.least_left is None or left < session.least_left:
            session = session._replace(holds=0, least_left=left)
        is_held = session.holds < MOST_HOLDS
        self._session = session._replace(holds=session.holds + is_held)
        count = f"{self._session.holds} of {MOST_HOLDS} times, " if is_held else ""
        self._becomes(HELD if is_held else GAVE_UP, f"{count}{'for' if is_held else 'on'} {some(gates)}", gates)
        return is_held
