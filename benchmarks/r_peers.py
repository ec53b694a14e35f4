"""Against R's vegan and backbone, one thread each: python benchmarks/r_peers.py [PART]...

The parts are values, sampling, links and backbone. Needs `Rscript` on the path, with both packages:
`micromamba create -p r -c conda-forge r-vegan=2.7 r-backbone=3.0.3`. Times are CPU seconds. R's
leave out its start and the reading of the matrix.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from common import print_row, workloads
from fixed_inputs import binary_matrices, header, plain, pollinators, sized
from threadpoolctl import threadpool_limits

import bilink

ONE_THREAD = {"n_jobs": 1, "progress": False}


def seconds(function):
    """The least CPU time of three calls; the first may compile."""
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=3))


def in_r(data, package, *expressions):
    """The numbers that these expressions give, where `x` is the matrix."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "x.txt", data.matrix.toarray(), "%d")
        script = f"""
            suppressMessages(library({package})); set.seed(0)
            x <- unname(as.matrix(read.table("x.txt")))
            once <- function(f) sum(system.time(f())[1:2])
            seconds <- function(f) {{ t <- once(f); if (t < 1) min(t, once(f)) else t }}
            invisible(capture.output(found <- suppressMessages(c({", ".join(expressions)}))))
            cat(format(found, digits = 17))"""
        done = subprocess.run(
            ["Rscript", "-"],
            input=script,
            cwd=folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return [float(word) for word in done.stdout.split()]


def models_of(data):
    """Our model, vegan's, and whether NODF is weighted."""
    yield "fixed-degrees", "quasiswap", False
    if data.kind == "weighted":
        yield "fixed-totals", "r2dtable", True


def oecosimu(method, weighted, draws):
    return (
        f'oecosimu(x, nestednodf, "{method}", nsimul = {draws}, weighted = {str(weighted).upper()})'
    )


def values(draws=500):
    """NODF, its mean and deviation under each null, and the time of the whole test."""
    header("matrix; model; NODF; difference; mean and deviation; vegan's; seconds; vegan's; ratio")
    for name, data in ({"Davis": bilink.datasets.davis()} | pollinators()).items():
        for model, method, weighted in models_of(data):
            observed, mean, deviation, peer = in_r(
                data,
                "vegan",
                f"""{{time <- system.time(o <- {oecosimu(method, weighted, draws)}$oecosimu)
                c(o$statistic[3], o$means[3], sd(o$simulated[3, ]), sum(time[1:2]))}}""",
            )

            def test(data=data, model=model, weighted=weighted):
                fitted = bilink.fit(data, model)
                return bilink.nestedness(fitted, draws, weighted=weighted, **ONE_THREAD)

            ours, own = test(), seconds(test)
            print_row(
                *(sized(name, data), model, ours.observed, f"{abs(ours.observed - observed):.0e}"),
                *(f"{ours.expected:.2f}, {ours.std:.2f}", f"{mean:.2f}, {deviation:.2f}"),
                *(own, peer, f"{peer / own:.0f}x"),
            )


def sampling():
    """Milliseconds a matrix, drawn into one array.

    vegan's curveball is timed at the customary five trades an agent, and at our number of trades.
    """
    header("matrix; model; bilink; vegan's method; vegan; ratio")
    for name, data in (binary_matrices() | pollinators()).items():
        draws = 2000 if data.n_links < 1000 else 50
        for model, method, _ in models_of(data):
            fitted = bilink.fit(data, model)
            ours = seconds(partial(fitted.samples, draws)) / draws
            ways = [(method, 1)]
            if model == "fixed-degrees":
                ways = [("curveball", n) for n in (5 * len(data.agents), fitted._sampler.spacing)]
            call = 'seconds(function() simulate(nullmodel(x, "{0}"), {2}, thin = {1})) / {2}'
            peers = in_r(data, "vegan", *(call.format(*way, draws) for way in ways))
            for (way, thin), peer in zip(ways, peers, strict=True):
                times = 1e3 * ours, way + f", {thin:,} trades" * (thin > 1), 1e3 * peer
                print_row(sized(name, data), model, *times, f"{peer / ours:.1f}x")


def links():
    """How many links each package keeps under each correction, with both signs at 0.05."""
    header("mtc; backbone, by default; with missing_as_zero; bilink")
    data = binary_matrices()["trade, RCA"]
    names = {"none": "none", "bonferroni": "bonferroni", "holm": "holm", "BH": "bh", "BY": "by"}
    call = 'sum(backbone_from_projection(x, 0.05, "fixedrow", TRUE, "{}", {}) != 0) / 2'
    calls = [call.format(mtc, zero) for mtc in names for zero in ("FALSE", "TRUE")]
    theirs = np.reshape(in_r(data, "backbone", *calls), (-1, 2)).astype(int)
    tests = bilink.pair_tests(data, "hypergeometric", signed=True)
    for (mtc, correction), counts in zip(names.items(), theirs, strict=True):
        net = tests.validate(0.025 if mtc == "none" else 0.05, correction)
        print_row(mtc, *counts, len(net.edges))


def backbone(draws=100):
    """Both tails of every pair, fit included. backbone approximates the BiCM's tails."""
    header("matrix; null; backbone's model; bilink; backbone; ratio")
    matrices = {name: data for name, data in binary_matrices().items() if name != "Davis"}
    matrices["simulated"] = plain(workloads.binary(1000, 1700, 0.06))
    for name, data in matrices.items():
        cases = [("bicm", "sdsm", {}), ("hypergeometric", "fixedrow", {})]
        cases += [("fixed-degrees", "fdsm", {"draws": draws})] * (data.shape[0] < 1000)
        for null, model, options in cases:
            ours = seconds(
                partial(bilink.pair_tests, data, null, signed=True, **options, **ONE_THREAD)
            )
            call = (
                f'backbone_from_projection(x, model = "{model}", signed = TRUE, '
                f"missing_as_zero = TRUE, trials = {draws if options else 'NULL'})"
            )
            (peer,) = in_r(data, "backbone", f"seconds(function() {call})")
            label = null + f", {draws} draws" * bool(options)
            print_row(sized(name, data), label, model, ours, peer, f"{peer / ours:.1f}x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (values, sampling, links, backbone)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
