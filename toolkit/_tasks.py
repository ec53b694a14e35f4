"""Running many short tasks: threads or a cluster, progress, and Ctrl-C between tasks."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import Parallel, delayed

Task = TypeVar("Task")
Result = TypeVar("Result")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Send progress to `listener(label, done, total)` in place of a bar.

    An exception raised by the listener stops the work.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(steps: Iterable[Result], total: int, label: str, progress: bool) -> Iterator[Result]:
    """Pass `steps` through, showing a bar once they have taken more than a second."""
    listener = _listener.get()
    if listener is not None:
        for done, step in enumerate(steps, 1):
            listener(label, done, total)
            yield step
        return
    # Not tqdm's own delay: in a notebook it would make a widget for every short job.
    remaining, start = iter(steps), time.monotonic()
    for done, step in enumerate(remaining, 1):
        yield step
        if progress and done < total and time.monotonic() > start + 1:
            from tqdm.auto import tqdm

            yield from tqdm(remaining, desc=label, total=total, initial=done, leave=False)


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    label: str,
    n_jobs: int = -1,
    progress: bool = True,
) -> Iterator[Result]:
    """Yield `function(task)` in order. Each task should take well under a second."""
    results: Iterable[Result] = map(function, tasks)
    if len(tasks) > 1 and n_jobs != 1:
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        results = pool(delayed(function)(task) for task in tasks)
    return track(results, len(tasks), label, progress)
