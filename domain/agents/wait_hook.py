"""The hook that runs in the background after a stop, and ends when its session is to be woken."""

import time
from contextlib import suppress

from gatedeck.domain.agents.hooks import SessionHooks
from gatedeck.domain.agents.sessions import SESSIONS
from gatedeck.domain.agents.wake import WAKE_PROMPT
from gatedeck.domain.model.agents import GONE
from gatedeck.domain.model.paths import STATE
from gatedeck.domain.model.records import stem
from gatedeck.domain.system.pids import is_running
from gatedeck.domain.system.run_locks import lock_file

_POLL_SECONDS = 0.5


class WaitHook(SessionHooks):
    def wait_for_news(self) -> str:
        """Gives the words that wake the session. It gives none if the session has ended, or another hook waits."""
        lock = self._storage.prepare(f"{STATE}/waiting/{stem(self._session.id)}")
        with suppress(BlockingIOError), lock_file(lock, wait=False):
            return self._wait()
        return ""

    def _wait(self) -> str:
        storages = [self._storage, self._where_its_claim_is()._storage]
        while is_running(self._caller.pid):
            time.sleep(_POLL_SECONDS)
            sessions = [SESSIONS.get(storage, self._session.id) for storage in dict.fromkeys(storages)]
            if sessions[0] is None or sessions[0].state == GONE:
                break
            if any(session and session.woken and not session.is_at_work for session in sessions):
                return WAKE_PROMPT
        return ""
