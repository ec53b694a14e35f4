"""How right and how fast the null "fixed-degrees" is: python benchmarks/fixed_degrees.py [PART]...

The parts are sampled, exact, small, deep, noise, spacing and speed. Errors are computed minus true
log10 p, so a positive one is on the safe side.
"""

import copy
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import baseline_seconds, best_time, print_row, workloads
from fixed_inputs import awkward_matrices, binary_matrices, header, plain, pollinators, sized
from fixed_tilted import steered_tails

import bilink
from bilink.projection.fixed.counting import count_overlaps
from bilink.projection.fixed.laws import OverlapLaws
from bilink.projection.fixed.sampling import curveball, overlap_blocks

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fixed_checks import listed_tails, tails_with_two_at_each_event, two_at_each_event

NULL = "fixed-degrees"
SIDES = False, True  # is it the lower tail?


def tails(data, null=NULL, **options):
    return bilink.pair_tests(data, null, signed=True, progress=False, **options).log10_p


def span(errors):
    return f"{min(errors):+.3f} to {max(errors):+.3f}" if len(errors) else ""


def spans(ours, truth, edges):
    """The range of the errors in each band of true log10 p."""
    bands = ((truth <= high) & (truth > low) for high, low in pairwise(edges))
    return [span(ours[band] - truth[band]) for band in bands]


def all_matrices():
    webs = {name: web.binary() for name, web in pollinators().items()}
    return binary_matrices() | webs | {f"{name}, by insect": web.T for name, web in webs.items()}


def sampled():
    """Tails of either sign whose sampled p is under 0.1, with at least 30 hits."""
    header(
        "matrix; method; draws; tails; within 0.1; median error; 90% within; BiCM's median error"
    )
    for name, data in all_matrices().items():
        draws = 20_000 if data.n_links > 1000 else 300_000
        truth = tails(data, draws=draws, seed=1)
        resolved = (truth < -1) & (truth >= np.log10(31 / (1 + draws)))
        ours, bicm = (abs(tails(data, null) - truth)[resolved] for null in (NULL, "bicm"))
        errors = np.median(ours), np.quantile(ours, 0.9), np.median(bicm)
        print_row(
            *(sized(name, data), *OverlapLaws(data, 0).methods, f"{draws:,}", f"{len(ours):,}"),
            *(f"{np.mean(ours <= 0.1):.1%}", *(f"{error:.3f}" for error in errors)),
        )


def both_tails(laws, first, second, size):
    """The log10 tails at every overlap, for two classes of agents."""
    arguments = np.array([[first] * size, [second] * size, range(size)], np.int32)
    return np.array([laws.tails(*arguments, side, 0.0)[1] for side in SIDES])


def exact():
    """Every overlap of one pair where each event has two agents, and tiny matrices listed whole."""
    header("agents' degrees; method; p 0.1 to 1e-4; to 1e-10; to 1e-30; below; smallest log10 p")
    cases = {
        "6 of 60": [60] * 6,
        "12 of 100": [100] * 12,
        "40 of 30": [30] * 40,
        "80, 50 and 30 of 20": [80, 50] + [20] * 30,
        "5, 5 and 200 of 3": [5, 5] + [3] * 200,
        "10, from 200 down to 10": [200, 150, 100, 90, 80, 70, 50, 30, 20, 10],
        "3 of 100 and 50 of 4": [100] * 3 + [4] * 50,
    }
    for name, degrees in cases.items():
        truth = tails_with_two_at_each_event(degrees)
        laws = OverlapLaws(plain(two_at_each_event(degrees, min(degrees[:2]) // 2)), 0)
        ours = both_tails(laws, *laws.agent_class[:2], truth.shape[1])
        errors = spans(ours, truth, (-1, -4, -10, -30, -np.inf))
        print_row(name, *laws.methods, *errors, f"{truth[np.isfinite(truth)].min():.0f}")

    rng = np.random.default_rng(0)
    matrices = [1 * (rng.random(rng.integers(3, 7, 2)) < rng.uniform(0.2, 0.8)) for _ in range(200)]
    worst = max(abs(tails(plain(m)) - np.log10(listed_tails(m)[0])).max() for m in matrices)
    print(f"\n200 matrices of up to 6 x 6 against a list of all alike: largest error {worst:.0e}")


def uneven(rng, n_agents, n_events):
    """Independent links, with normal or two-valued fitness of a random spread on each layer."""

    def fitness(size):
        values = rng.normal(size=size) if rng.random() < 0.5 else 2 * (rng.random(size) < 0.25) - 1
        return rng.integers(4) * values

    log_odds = 1.5 * rng.normal() + fitness(n_agents)[:, None] + fitness(n_events)
    return 1 * (log_odds + rng.logistic(size=log_odds.shape) > 0)


def small():
    """Random matrices just past what is counted by default, against a longer count."""
    rng, errors = np.random.default_rng(1), {}
    for _ in range(200):
        n_agents = int(np.exp(rng.uniform(np.log(5), np.log(40))))
        matrix = uneven(rng, n_agents, int(rng.uniform(100, 400) / n_agents) + 1)
        laws, degrees = OverlapLaws(plain(matrix), 0), matrix.sum(axis=1)
        if len(laws.methods) != 1 or "counted" in laws.methods:
            continue
        found = []
        for ends, law in count_overlaps(degrees, matrix.sum(axis=0), 1.5e6).items():
            masses = np.exp(law)
            with np.errstate(divide="ignore"):
                truth = np.log10([masses[::-1].cumsum()[::-1], masses.cumsum()])
            ours = both_tails(laws, *np.searchsorted(np.unique(degrees), ends), len(law))
            kept = np.isfinite(truth) & (truth < np.log10(0.05))
            found += list(ours[kept] - truth[kept])
        if found:
            errors.setdefault(*laws.methods, []).append(found)
    header("method; matrices; tails under 0.05; errors; median; 90% within")
    for method, found in errors.items():
        flat = np.concatenate(found)
        middle = f"{np.median(flat):+.3f}", f"{np.quantile(abs(flat), 0.9):.3f}"
        print_row(method, len(found), f"{len(flat):,}", span(flat), *middle)


def deep(trades=200_000):
    """Both tails of three pairs: the two busiest, two of middling degree, and one of each."""
    header("matrix; p 0.1 to 1e-4; to 1e-8; to 1e-12")
    for name, data in (binary_matrices() | awkward_matrices()).items():
        laws, found = OverlapLaws(data, 0), []
        cells = bilink.fit(data, NULL).samples(1)[0].astype(int)
        degrees, free = cells.sum(axis=1), np.flatnonzero(laws.part[laws.agent_class] >= 0)
        ranked, half = free[np.argsort(-degrees[free], kind="stable")], len(free) // 2
        for pair in ranked[[[0, 1], [half, half + 1], [0, half]]]:
            ours = both_tails(laws, *laws.agent_class[pair], degrees[pair].min() + 1)
            depth = -ours.min(axis=0)
            log_weights = np.where(depth < 17, depth * np.log(10), -np.inf)
            found.append([ours, steered_tails(cells, *pair, log_weights, trades)])
        errors = spans(*np.concatenate(found, axis=2), (-1, -4, -8, -12))
        print_row(sized(name, data), *errors)


def noise(runs=1000):
    """Signed tests of matrices that were drawn from the null itself, and so share its laws."""
    header("degrees of; runs with a link, Bonferroni at 0.05; tests with p under 0.001")
    for name, data in (binary_matrices() | awkward_matrices()).items():
        laws, n_linked, n_small = OverlapLaws(data, 0), 0, 0
        ends = laws.agent_class[np.array(np.triu_indices(data.shape[0], 1))].astype(np.int32)
        n_tests = ends.size
        for block in overlap_blocks(curveball(data), runs, np.random.default_rng(0)):
            for overlaps in block:
                log10_p = np.array([laws.tails(*ends, overlaps, side, 0.0)[1] for side in SIDES])
                n_linked += log10_p.min() <= np.log10(0.05 / n_tests)
                n_small += np.sum(log10_p <= -3)
        print_row(sized(name, data), f"{n_linked / runs:.1%}", f"{n_small / runs / n_tests:.3%}")


def worst_memory(chain, draws=2000):
    """The correlation of a pair's overlap in successive draws: the mean, and the worst agent's."""
    blocks = np.vstack(list(overlap_blocks(chain, draws, np.random.default_rng(0))))
    centred = blocks.astype(np.float32) - blocks.mean(axis=0, dtype=np.float32)
    squares, products = (centred**2).sum(axis=0), (centred[1:] * centred[:-1]).sum(axis=0)
    ends = np.concatenate(np.triu_indices(chain.shape[0], 1))
    by_agent = [np.bincount(ends, np.tile(values, 2)) for values in (products, squares)]
    varies = by_agent[1] > draws / 10
    worst = (by_agent[0][varies] / by_agent[1][varies]).max()
    return f"{products.sum() / squares.sum():.3f}, {worst:.3f}"


def spacing():
    """Our draws, and draws that are five trades an agent apart, between agents picked evenly."""
    header("matrix; trades between draws; correlation: mean, worst agent; at 5 trades an agent")
    rng = np.random.default_rng(0)
    banded = np.subtract.outer(range(60), range(60)) + 2 * rng.logistic(size=(60, 60)) > 0
    hubs = rng.random((150, 400)) < 0.02
    hubs[:3, :200] = hubs[:70, :2] = True
    hard = {"almost nested (simulated)": plain(banded), "hubs (simulated)": plain(hubs)}
    web = {"M_PL_017": pollinators()["M_PL_017"].binary()}
    for name, data in (binary_matrices() | web | hard).items():
        chain = curveball(data)
        usual, agents = copy.copy(chain), np.arange(data.shape[0], dtype=np.int32)
        usual.starts, usual.partners = data.matrix.indptr.copy(), data.matrix.indices.copy()
        usual.n_partners, usual.transposed, usual.traders = data.shape[1], False, (agents, agents)
        usual.spacing, usual.burn_in = 5 * len(agents), 500 * len(agents)
        print_row(sized(name, data), f"{chain.spacing:,}", worst_memory(chain), worst_memory(usual))


def speed():
    """Both signs on one thread, fit included, in seconds and as a share of the SciPy baseline."""
    baseline = baseline_seconds(1)
    header("matrix; project; project, BH; pair_tests")
    simulated = {"simulated": plain(workloads.binary(1000, 1700, 0.06))}
    for name, data in (binary_matrices() | simulated).items():
        options = {"signed": True, "n_jobs": 1, "progress": False}
        functions = bilink.project, partial(bilink.project, correction="bh"), bilink.pair_tests
        calls = [partial(function, data, NULL, **options) for function in functions]
        times = [best_time(call, 2, warm=name == "Davis") for call in calls]
        print_row(sized(name, data), *(f"{t:.3g} (1/{baseline / t:,.0f})" for t in times))
    print(f"\nThe baseline took {baseline:.3g} s.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sampled, exact, small, deep, noise, spacing, speed)}
    for part in sys.argv[1:] or parts:
        parts[part]()
