"""Runs slow work off the dashboard's thread, for cases where only the newest request matters."""

from collections import deque
from collections.abc import Callable
from threading import Event, Thread


class LatestJob:
    """Runs one job at a time, in order. A job that has not begun is replaced by the next one."""

    def __init__(self, on_error: Callable[[Exception], object]) -> None:
        self._on_error = on_error
        self._jobs: deque[Callable[[], object]] = deque(maxlen=1)
        self._wake_up = Event()
        self._stopped = False
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def request(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)
        self._wake_up.set()

    def stop(self, timeout: float = 2) -> None:
        self._stopped = True
        self._wake_up.set()
        self._thread.join(timeout)

    def _work(self) -> None:
        while self._wake_up.wait() and not self._stopped:
            self._wake_up.clear()
            try:
                if self._jobs and not self._stopped:
                    self._jobs.pop()()
            except Exception as error:  # The app exits and reports the error.
                self._on_error(error)
            if self._stopped:
                return
