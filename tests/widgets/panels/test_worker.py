import threading
from types import SimpleNamespace

import pytest

from bilink._tasks import track
from bilink.widgets.panels._worker import Worker


class Jobs:
    """Jobs that note when they finish and are shown; a slow one waits to be let go."""

    def __init__(self):
        self.display = SimpleNamespace(busy=False, progress={}, error="")
        self.worker = Worker(self.display)
        self.started, self.go = threading.Event(), threading.Event()
        self.finished, self.shown = [], []

    def quick(self, name):
        self.finished.append(name)
        return lambda: self.shown.append(name)

    def start_slow(self, steps=0, error=None):
        def job():
            self.started.set()
            assert self.go.wait(30)
            list(track(range(steps), steps, "Counting", True))
            if error:
                raise error
            return self.quick("slow")

        self.worker.submit(job)
        assert self.started.wait(30)

    def finish(self):
        self.go.set()
        self.worker.wait()


def test_a_stale_result_is_never_shown_and_only_the_latest_job_waits():
    jobs = Jobs()
    jobs.start_slow()
    assert jobs.display.busy
    for name in "abc":
        jobs.worker.submit(lambda name=name: jobs.quick(name))
    jobs.finish()
    assert (jobs.finished, jobs.shown, jobs.display.busy) == (["slow", "c"], ["c"], False)


@pytest.mark.parametrize(("abandon", "finished"), [(True, ["new"]), (False, ["slow", "new"])])
def test_stale_work_ends_at_its_next_step_unless_it_is_reused(abandon, finished):
    jobs = Jobs()
    jobs.start_slow(steps=3)
    jobs.worker.submit(lambda: jobs.quick("new"), abandon=abandon)
    jobs.finish()
    assert jobs.finished == jobs.shown == finished


def test_an_error_is_shown_raised_and_cleared_by_the_next_result():
    jobs = Jobs()
    jobs.start_slow(error=KeyError("x"))
    with pytest.raises(KeyError):
        jobs.finish()
    assert jobs.display.error == "KeyError: 'x'"
    jobs.worker.submit(lambda: jobs.quick("new"))
    jobs.finish()
    assert jobs.display.error == ""


def test_stopping_leaves_a_message_and_no_result():
    jobs = Jobs()
    jobs.start_slow(steps=3)
    jobs.worker.stop()
    with pytest.raises(ValueError, match="Stopped"):
        jobs.finish()
    assert jobs.shown == []
