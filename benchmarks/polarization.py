"""The polarisation index on known truths, and on three real chambers, whole and in part."""

import numpy as np
import pandas as pd
from common import DATA, planted, print_header, print_row

import bilink

OPPOSING = [("yes", "no")]


def index(data, by):
    return bilink.polarization(data, OPPOSING, by, progress=False)


def known_truths(years=100):
    print_header("partisan share", "sittings", "truth", "mean", "covered", "above 0")
    for share in 0, 0.2, 0.6, 1:
        for n_sittings in 10, 40:
            votes, truth = planted.chamber([share] * years, n_members=60, n_sittings=n_sittings)
            found = index(votes, "year")
            rates = (found["lower"] <= truth) & (truth <= found["upper"]), found["lower"] > 0
            means = f"{truth[0]:.3f}", f"{found['index'].mean():.3f}"
            print_row(share, n_sittings, *means, *(f"{rate.mean():.1%}" for rate in rates))

    print_header("a trend over 20 years", "true slope", "found", "sd")
    for name, shares in ("rising", np.linspace(0.2, 0.9, 20)), ("flat", np.full(20, 0.5)):
        slopes = []
        for seed in range(10):
            votes, truth = planted.chamber(shares, n_members=60, seed=seed)
            year = votes.times.dt.year.to_numpy() - 2000
            # Later years have up to four times the sittings, which must not look like a trend.
            votes = votes.take(events=np.flatnonzero(votes.times.dt.day_of_year <= 10 + 1.6 * year))
            slopes.append(np.polyfit(range(20), index(votes, "year")["index"], 1)[0])
        slope = np.polyfit(range(20), truth, 1)[0]
        print_row(name, *(f"{10 * x:z.3f}" for x in (slope, np.mean(slopes), np.std(slopes))))


def real_chambers():
    folder = DATA / "un_votes"
    dates = {"event_attributes": folder / "un_roll_calls.csv.gz", "time": "date"}
    return {
        "UN": (
            bilink.read(folder / "un_votes.csv.xz", "country", "rcid", type="vote", **dates),
            "decade",
        ),
        "Seimas": (bilink.datasets.seimas(DATA / "seimas/original").data, "year"),
        "Brazil's Senate": (planted.brazil(DATA), "5 years"),
    }


def density(data, by):
    """The share of pairs that the paper's test links, averaged over the periods."""
    test = {"null": "hypergeometric-binomial", "opposing": OPPOSING, "progress": False}
    nets = (bilink.project(part, **test) for part in data.split(by).values())
    return np.mean([2 * len(net.edges) / net.n_tests for net in nets])


def thirds(draws=10):
    chambers, rng = real_chambers(), np.random.default_rng(0)
    print_header("chamber", "index", "of a third", "inside its interval", "density", "of a third")
    for name, (data, by) in chambers.items():
        n, whole = data.shape[1], index(data, by)["index"]
        parts = [data.take(events=np.sort(rng.choice(n, n // 3, False))) for _ in range(draws)]
        found = pd.concat(index(part, by) for part in parts).dropna().join(whole.rename("whole"))
        inside = found["whole"].between(found["lower"], found["upper"])
        means = found["whole"].mean(), found["index"].mean()
        densities = density(data, by), density(parts[0], by)
        print_row(name, *means, f"{inside.mean():.0%} of {len(inside)}", *densities)
    for name, (data, by) in chambers.items():
        print(f"\n{name}\n{index(data, by).round(2).to_string()}")


if __name__ == "__main__":
    thirds()
    known_truths()
