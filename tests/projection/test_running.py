"""Clusters, progress, Ctrl-C, and the cache of compiled code."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from samples import YES_NO, two_camps, typed

import bilink
from bilink import Bipartite, _tasks, pair_tests, project
from bilink.projection import family, searches


@pytest.fixture(scope="module")
def client():
    from distributed import Client

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, processes=True, **options) as client:
        yield client


@pytest.mark.parametrize(
    "null", ["hypergeometric-binomial", "typed-bicm", "bicm", "peers-present", "peers"]
)
def test_dask_gives_identical_results(client, null, monkeypatch):
    monkeypatch.setattr(family, "MAX_TILE_PAIRS", 4000)
    monkeypatch.setattr(searches, "FEWEST_PAIRS", 0)
    data, signs = typed(two_camps(0, 150, 400)), {"opposing": YES_NO}
    if null == "bicm":
        monkeypatch.setattr(searches, "_WALK", 1e9)
        data, signs = Bipartite.from_matrix(two_camps(0, 150, 400) == 1), {"signed": True}

    def results():
        edges = project(data, null, **signs, correction="bh").edges
        return edges, pair_tests(data, null, **signs).to_frame()

    from distributed import get_task_stream

    on_threads = results()  # first, so that the workers find the compiled code
    with joblib.parallel_config(backend="dask"), get_task_stream() as stream:
        on_cluster = results()
    assert stream.data
    for found, wanted in zip(on_cluster, on_threads, strict=True):
        assert len(wanted)
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)


def test_a_worker_may_die(client, monkeypatch):
    monkeypatch.setattr(family, "MAX_TILE_PAIRS", 500)
    data, question = (
        typed(two_camps(1, 400)),
        {"null": "hypergeometric-binomial", "opposing": YES_NO},
    )
    victim = min(client.run(os.getpid).values())

    def end_a_worker(label, done, total):
        if done == 10:
            os.kill(victim, signal.SIGTERM)

    with joblib.parallel_config(backend="dask"), bilink.report_progress(end_a_worker):
        found = project(data, **question).edges
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    pd.testing.assert_frame_equal(found, project(data, **question).edges, check_exact=True)


def test_a_bar_shows_in_a_long_first_step_and_never_in_a_log(capsys, monkeypatch):
    import tqdm.auto  # noqa: F401

    monkeypatch.setattr(_tasks, "SECONDS_BEFORE_A_BAR", 0.01)

    def shown_during_the_first_step(progress, seconds):
        def step(_):
            text, end = "", time.monotonic() + seconds
            while not text and time.monotonic() < end:
                time.sleep(0.02)
                text = capsys.readouterr().err
            return text

        [text] = _tasks.track(map(step, "a"), 1, "Long", progress)
        return text

    assert not shown_during_the_first_step(True, 0.1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert not shown_during_the_first_step(False, 0.1)
    assert "Long:   0%" in shown_during_the_first_step(True, 30)
    monkeypatch.setattr(_tasks, "SECONDS_BEFORE_A_BAR", 60)
    assert list(_tasks.track("abc", 3, "Short", True)) == list("abc")
    assert "Short" not in capsys.readouterr().err


def test_direct_reports_before_its_first_regression_ends():
    heard = []
    with bilink.report_progress(lambda *report: heard.append(report)):
        project(typed(two_camps(0, 6, 200, (0.7, 1))), "direct")
    assert heard[:7] == [("Regressing", done, 6) for done in range(7)]


def test_an_interrupt_leaves_the_remaining_tasks_undone(request):
    # A process started in the background ignores the signal.
    before, started = signal.signal(signal.SIGINT, signal.default_int_handler), []
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def task(number):
        started.append(number)
        time.sleep(0.01)

    def interrupt(label, done, total):
        if done:
            signal.raise_signal(signal.SIGINT)

    with bilink.report_progress(interrupt), pytest.raises(KeyboardInterrupt):
        list(_tasks.run_tasks(task, range(1000), label="Work"))
    time.sleep(0.3)
    n_started = len(started)
    time.sleep(0.1)
    assert len(started) == n_started < 500


@pytest.mark.skipif(sys.platform != "linux", reason="sets the Linux cache folder")
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_compiled_code_is_cached_outside_a_read_only_install(tmp_path, home_is_writable):
    install = tmp_path / "bilink"
    shutil.copytree(
        Path(bilink.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in install.rglob("__init__.py"):
        package.with_name("__pycache__").touch()  # unwritable as a folder, even for root
    if not home_is_writable:
        (tmp_path / "cache").touch()
    script = (
        "import bilink; from bilink.projection.mixture import fill_tails as fill;"
        "print(bilink.overlap_pvalue(1, 4, 1, 1), len(fill.stats.cache_hits), bilink.__file__)"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    for hits in (0, 1) if home_is_writable else (0,):
        output = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        )
        p_value, n_hits, source = output.decode().split(maxsplit=2)
        assert np.isclose(float(p_value), 0.25) and int(n_hits) == hits
        assert Path(source.strip()).parent == install
