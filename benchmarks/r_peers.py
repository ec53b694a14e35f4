"""Against R's vegan and backbone, one thread each: python benchmarks/r_peers.py [PART]...

The parts are values, sampling and backbone. Needs `Rscript` on the path, with both packages:
`micromamba create -p r -c conda-forge r-vegan=2.7 r-backbone=3.0.3`. R's times leave out its start
and the reading of the matrix; ours include the fit.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import best_time, print_row, workloads
from fixed_inputs import binary_matrices, header, plain, pollinators, sized
from threadpoolctl import threadpool_limits

import bilink

ONE_THREAD = {"n_jobs": 1, "progress": False}


def in_r(data, package, *expressions):
    """The numbers that these expressions give, where `x` is the matrix."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "x.txt", data.matrix.toarray(), "%d")
        script = f"""
            suppressMessages(library({package})); set.seed(0)
            x <- unname(as.matrix(read.table("x.txt")))
            seconds <- function(f) min(replicate(2, system.time(f())[["elapsed"]]))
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


def values(draws=1000):
    """NODF, its mean and deviation under each null, and the time of the whole test."""
    header("matrix; model; NODF; difference; mean and deviation; vegan's; seconds; vegan's; ratio")
    for name, data in ({"Davis": bilink.datasets.davis()} | pollinators()).items():
        for model, method, weighted in models_of(data):
            observed, mean, deviation, peer = in_r(
                data,
                "vegan",
                f"""{{time <- system.time(o <- {oecosimu(method, weighted, draws)}$oecosimu)
                c(o$statistic[3], o$means[3], sd(o$simulated[3, ]), time[["elapsed"]])}}""",
            )

            def test(data=data, model=model, weighted=weighted):
                fitted = bilink.fit(data, model)
                return bilink.nestedness(fitted, draws, weighted=weighted, **ONE_THREAD)

            ours, seconds = test(), best_time(test, warm=False)
            print_row(
                *(sized(name, data), model, ours.observed, f"{abs(ours.observed - observed):.0e}"),
                *(f"{ours.expected:.2f}, {ours.std:.2f}", f"{mean:.2f}, {deviation:.2f}"),
                *(seconds, peer, f"{peer / seconds:.0f}x"),
            )


def sampling():
    """Milliseconds a matrix, drawn into one array. vegan makes as many trades as we do."""
    header("matrix; model; bilink; vegan's method; vegan; ratio")
    for name, data in (binary_matrices() | pollinators()).items():
        draws = 2000 if data.n_links < 1000 else 50
        for model, method, _ in models_of(data):
            fitted = bilink.fit(data, model)
            run = partial(fitted.samples, draws)
            ours, thin = best_time(run, 2), 1
            if model == "fixed-degrees":
                method, thin = "curveball", fitted._sampler.spacing
            simulate = f'simulate(nullmodel(x, "{method}"), {draws}, thin = {thin})'
            (peer,) = in_r(data, "vegan", f"seconds(function() {simulate})")
            times = 1e3 * ours / draws, method, 1e3 * peer / draws
            print_row(sized(name, data), model, *times, f"{peer / ours:.1f}x")


def backbone(draws=200):
    """Seconds for both tails of every pair. backbone approximates the BiCM's tails."""
    header("matrix; null; backbone's model; bilink; backbone; ratio")
    matrices = {name: data for name, data in binary_matrices().items() if name != "Davis"}
    matrices["simulated"] = plain(workloads.binary(1000, 1700, 0.06))
    for name, data in matrices.items():
        cases = [("bicm", "sdsm", {}), ("hypergeometric", "fixedrow", {})]
        cases += [("fixed-degrees", "fdsm", {"draws": draws})] * (data.shape[0] < 1000)
        for null, model, options in cases:
            ours = best_time(
                partial(bilink.pair_tests, data, null, signed=True, **options, **ONE_THREAD), 2
            )
            call = (
                f'backbone_from_projection(x, model = "{model}", signed = TRUE, '
                f"missing_as_zero = TRUE, trials = {draws if options else 'NULL'})"
            )
            (peer,) = in_r(data, "backbone", f"seconds(function() {call})")
            label = null + f", {draws} draws" * bool(options)
            print_row(sized(name, data), label, model, ours, peer, f"{peer / ours:.1f}x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (values, sampling, backbone)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
