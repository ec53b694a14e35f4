"""Simulated votes that depend on each other, with a known truth."""

from typing import NamedTuple

import numpy as np
from samples import YES_NO, typed
from scipy.special import expit

from bilink import Bipartite, project


class Chamber(NamedTuple):
    data: Bipartite
    sitting: np.ndarray
    party: np.ndarray


def chamber(seed, n_members=48, n_sittings=60, parties=1, pairs=0, days_per_bill=1, aisle=False):
    """Members differ in loyalty, abstaining and attendance. Only the first `pairs` pairs are tied.

    Each bill is voted on several times, on each of `days_per_bill` sittings in a row. With
    `aisle`, the second party opposes the first on every other bill.
    """
    rng = np.random.default_rng(seed)
    party = np.arange(n_members) // 2 % parties
    n_bills = 3 * n_sittings // days_per_bill
    lines = rng.normal(0.8, 1.5, (parties, n_bills))
    if aisle:
        lines[:2, ::2] = np.outer([4, -4], np.sign(lines[0, ::2]))
    lines = lines[party]
    stands = 2 - (rng.random(lines.shape) < expit(lines * rng.lognormal(0, 0.5, (n_members, 1))))
    stands[rng.random(lines.shape) < rng.beta(2, 12, (n_members, 1))] = 3
    copies = rng.random((pairs, n_bills)) < 0.8
    stands[1 : 2 * pairs : 2][copies] = stands[: 2 * pairs : 2][copies]
    sitting = np.repeat(np.arange(n_sittings), 3)
    bill = 3 * (sitting // days_per_bill) + np.arange(len(sitting)) % 3
    repeats = rng.geometric(0.35, len(bill))
    sitting, bill = np.repeat(sitting, repeats), np.repeat(bill, repeats)
    comes = rng.random((n_members, n_sittings)) < rng.uniform(0.7, 1, (n_members, 1))
    present = comes[:, sitting] & (rng.random((n_members, len(bill))) < 0.9)
    return Chamber(typed(stands[:, bill] * present), sitting, party)


def links(data, null="peers-present", **options):
    options = {"opposing": YES_NO, "alpha": 0.05, "n_jobs": 1} | options
    return project(data, null, **options).edges
