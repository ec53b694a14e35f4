"""Time and peak memory of everything public: python benchmarks/sweep.py [TEXT]... [--help]

Each case runs on simulated data of a usual size, on ten times as much, and on real data. The seed
is new each time. A cell gives the wall time, and the most that the resident memory rose meanwhile
(for a command, that of its processes). A `!` marks time that grew much faster than the work.
Library calls are timed warm; charts and widgets include the picture that a notebook gets.
"""

import argparse
import contextlib
import ctypes
import gc
import inspect
import io
import secrets
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pyarrow
from common import DATA, print_row
from sweep_cases import CASES, GROUPS
from sweep_inputs import Real, Simulated

import bilink
from bilink import widgets
from bilink.notebooks.cli import main as command_line
from bilink.notebooks.reports.catalogue import REPORTS

WORST_GROWTH = 20
BRIEF = 0.3  # seconds; anything quicker is timed twice


def public_names():
    """Every function, method, null, model, chart, widget, command and report."""
    for layer in bilink.data, bilink.models, bilink.projection, bilink.studies, widgets:
        for name in layer.__all__:
            yield from names_within(name, getattr(layer, name))
    yield from (f"project {null}" for null in bilink.NULLS)
    yield from (f"fit {model}" for model in bilink.MODELS)
    yield from (f"bilink {command}" for command in command_line.commands)
    yield from (f"bilink report {report}" for report in REPORTS)


def names_within(name, value):
    if inspect.ismodule(value):
        yield from (f"{name}.{member}" for member in value.__all__)
    elif inspect.isfunction(value) or hasattr(value, "picture"):
        yield name
    if inspect.isclass(value):
        for member in vars(value):
            if not member.startswith("_") and callable(getattr(value, member)):
                yield f"{name}.{member}"


def without_a_case():
    return [
        name for name in public_names() if not any(f"{c} ".startswith(f"{name} ") for c in CASES)
    ]


def release_memory():
    """Hand freed memory back, or a case could reuse it unseen."""
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux":
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)


def measure(work, clock, is_command):
    """The seconds that `work()` takes, and the bytes that it adds at its peak."""
    this, done = psutil.Process(), threading.Event()

    def resident():
        with contextlib.suppress(psutil.NoSuchProcess):
            watched = this.children(recursive=True) if is_command else [this]
            return sum(process.memory_info().rss for process in watched)
        return 0

    def watch():
        while not done.wait(0.1 if is_command else 0.004):
            sizes.append(resident())

    sizes, watcher = [resident()], threading.Thread(target=watch)
    watcher.start()
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # progress bars
            start = clock()
            result = work()
            seconds = clock() - start
        sizes.append(resident())
        del result
    finally:
        done.set()
        watcher.join()
    return seconds, max(sizes) - sizes[0]


def run_case(name, inputs, clock):
    """A table cell, and the seconds in it."""
    is_command = name.startswith("bilink ")
    work = CASES[name](inputs)
    if work is None:
        return "", None
    if inputs.scale == 1 and not inputs.real and not is_command:
        measure(work, clock, is_command)
        work = CASES[name](inputs)
    release_memory()
    seconds, n_bytes = measure(work, clock, is_command)
    if seconds < BRIEF:
        seconds = min(seconds, measure(CASES[name](inputs), clock, is_command)[0])
    shown = f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
    return f"{shown}, {n_bytes / 1e6:,.0f} MB", seconds


def processor_time():
    return time.process_time() + sum(psutil.Process().cpu_times()[2:4])


def chosen(options):
    return [
        name
        for group in options.group or GROUPS
        for name in GROUPS[group]
        if any(text in name for text in options.texts or [""])
        and not any(text in name for text in options.without)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="*", help="run only the cases that contain one of these")
    parser.add_argument("--group", nargs="+", choices=GROUPS, help="run only these groups")
    parser.add_argument("--without", nargs="+", default=[], help="skip cases that contain these")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    if lacking := without_a_case():
        sys.exit(f"Add a case to sweep_cases.py for: {', '.join(lacking)}.")
    if not (names := chosen(options)):
        sys.exit(f"No case is called that. The cases are: {', '.join(CASES)}.")
    clock, failed = processor_time if options.cpu else time.perf_counter, []
    gc.freeze()  # keeps the libraries' objects out of the collections between cases
    print(f"Seed {options.seed}; {'processor' if options.cpu else 'wall'} time, peak memory.\n")
    print_row("case", "usual size", "ten times", "growth", "real data")
    print_row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder:
        sizes = [Simulated(Path(folder, str(scale)), options.seed, scale) for scale in (1, 10)]
        real = [Real(Path(folder, "real"), options.seed, 1)] if DATA.is_dir() else []
        for name in names:
            try:
                cells, times = zip(*(run_case(name, x, clock) for x in sizes + real), strict=True)
            except Exception as error:
                failed.append(name)
                print_row(name, f"failed: {error!r}", "", "", "")
                continue
            growth = f"{times[1] / times[0]:.1f}x" if times[1] else ""
            steep = growth and times[1] > max(BRIEF, WORST_GROWTH * times[0])
            print_row(name, *cells[:2], growth + " !" * bool(steep), "".join(cells[2:]))
    if failed:
        sys.exit(f"These cases failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
