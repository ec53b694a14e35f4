"""Background work whose results arrive in order, so that an old one never replaces a newer."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from bilink._options import Use, worded
from bilink._tasks import report_progress

Job = Callable[[], Callable[[], None]]
"""Does the slow part, and returns the quick part: what puts the result on show."""

SECONDS_BETWEEN_REPORTS = 0.1


class _Abandoned(Exception):
    pass


class Worker:
    """Runs one job at a time on a thread. Of the jobs that wait, only the latest is kept."""

    def __init__(self, display: Any, spell: Callable[[Use], str] = str) -> None:
        """`display` is told its `busy`, `progress` and `error`, whose options `spell` words."""
        self._display, self._spell = display, spell
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
        self._waiting: Job | None = None
        self._abandoned = False
        self._error: Exception | None = None
        self._reported = 0.0

    def run(self, job: Job) -> None:
        """Do a job here and now, with the usual progress bars and Ctrl-C."""
        try:
            show = job()
            if self._abandoned:
                return
            show()
            self._report(None)
        except _Abandoned:
            pass
        except Exception as error:
            if not self._abandoned:
                self._report(error)

    def submit(self, job: Job, *, abandon: bool = True) -> None:
        """Queue a job, and give up the running one unless this one builds on it."""
        with self._lock:
            self._waiting = job
            self._abandoned |= abandon
            if self._thread is not None:
                return None
            self._display.busy = True
            # Colab passes on no update from another thread, so there the work is done at once.
            if "google.colab" not in sys.modules:
                self._thread = threading.Thread(target=self._work, name="bilink", daemon=True)
                return self._thread.start()
            self._thread = threading.current_thread()
        try:
            self._work()
        finally:  # also after an interrupt
            self._thread, self._display.busy = None, False

    def stop(self) -> None:
        """Give up whatever is running or waiting."""

        def stopped() -> Callable[[], None]:
            raise ValueError("Stopped before the result was ready.")

        with self._lock:
            if self._thread is not None:
                self.submit(stopped)

    def wait(self) -> None:
        """Return once the latest job is on show, or raise its error."""
        while (thread := self._thread) is not None:
            if thread is threading.current_thread():  # an observer of the result being shown
                return
            thread.join(0.1)  # Ctrl-C cannot interrupt an endless join on Windows
        if self._error is not None:
            raise self._error

    def _work(self) -> None:
        while True:
            with self._lock:
                job, self._waiting, self._abandoned = self._waiting, None, False
                self._display.progress = {}
                if job is None:
                    self._display.busy = False
                    self._thread = None
                    return
            with report_progress(self._progress):
                self.run(job)

    def _progress(self, label: str, done: int, total: int) -> None:
        if self._abandoned:
            raise _Abandoned
        if time.monotonic() - self._reported > SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            self._display.progress = {"label": label, "done": done, "total": total}

    def _report(self, error: Exception | None) -> None:
        self._error = error
        self._display.error = "" if error is None else explain(error, self._spell)


def explain(error: Exception, spell: Callable[[Use], str] = str) -> str:
    """The core's refusals speak for themselves; anything else also needs its name."""
    refusal = isinstance(error, ValueError | TypeError) and str(error)
    return worded(error, spell) if refusal else f"{type(error).__name__}: {error}"
