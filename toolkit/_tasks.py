"""Running many short tasks: threads or a cluster, progress, and Ctrl-C between tasks."""

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from threading import Lock, Timer
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

Task = TypeVar("Task")
Result = TypeVar("Result")
Listener = Callable[[str, int, int], None]

MAX_BATCH = 1000
SECONDS_BEFORE_A_BAR = 1.0

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Inside a `with` block, send the progress of every job to a function in place of a bar.

    Parameters
    ----------
    listener : callable
        Called as `listener(label, done, total)` as a job starts and after each step. If it raises
        an exception, the work stops.

    Returns
    -------
    context manager

    Examples
    --------
    >>> import bilink
    >>> shares = []
    >>> with report_progress(lambda label, done, total: shares.append(done / total)):
    ...     net = bilink.project(bilink.datasets.davis(), "hypergeometric")
    >>> shares[-1]
    1.0
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(steps: Iterable[Result], total: int, label: str, progress: bool) -> Iterator[Result]:
    """Pass `steps` through, and report them to the listener or else, if `progress`, to a bar."""
    with ExitStack() as stack:
        listener = _listener.get()
        if listener is None and progress:
            listener = stack.enter_context(closing(_Bar(label, total)))
        if listener is None or not total:
            yield from steps
            return
        listener(label, 0, total)
        for done, step in enumerate(steps, 1):
            listener(label, done, total)
            yield step


class _Bar:
    """Appears once work has gone on for a while, even in its first step, and never in a log.

    Not by tqdm's own delay: that waits for a step, and makes a widget for every short job.
    """

    def __init__(self, label: str, total: int) -> None:
        self._done, self._shown = 0, list[Any]()
        self._timer = Timer(SECONDS_BEFORE_A_BAR, self._show, (label, total))
        self._timer.daemon = True
        self._timer.start()

    def _show(self, label: str, total: int) -> None:
        from tqdm.auto import tqdm

        bar = tqdm(desc=label, total=total, initial=self._done, leave=False, disable=None)
        self._shown.append(bar)

    def __call__(self, label: str, done: int, total: int) -> None:
        self._done = done
        for bar in self._shown:
            bar.update(done - bar.n)

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        for bar in self._shown:
            bar.close()


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    label: str,
    n_jobs: int = -1,
    progress: bool = True,
) -> Iterator[Result]:
    """Yield `function(task)` in order. Each task should take well under a second."""
    if len(tasks) < 2 or n_jobs == 1:
        yield from track(map(function, tasks), len(tasks), label, progress)
        return
    shared, batch_size = function, 1
    if client := getattr(get_active_backend()[0], "client", None):
        # On Dask, send the function and its data once, as a task that is redone if its worker
        # dies, and send the rest in batches that outlast the scheduler's latency.
        shared = client.submit(partial(_itself, function), pure=False)
        batch_size = min(MAX_BATCH, 1 + len(tasks) // (8 * max(effective_n_jobs(n_jobs), 1)))
    pool = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=batch_size)
    results = pool(delayed(operator.call)(shared, task) for task in tasks)
    try:
        yield from track(results, len(tasks), label, progress)
    finally:  # a traceback kept by a notebook must not keep the tasks running
        with warnings.catch_warnings(action="ignore"):  # that the rest were cancelled
            results.close()


def _itself(value: Result) -> Result:
    return value


_blas_lock, _blas_limit, _blas_users = Lock(), ExitStack(), set[object]()


@cache
def _blas() -> Any:
    """Finding the libraries takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads on top of ours are many times slower. The limit is the whole process's, so the
    first of several concurrent callers sets it and the last lifts it."""
    user = object()
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas().limit(limits=1))
        _blas_users.add(user)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users.remove(user)
            if not _blas_users:
                _blas_limit.close()
