"""Weighted least squares of each agent's record on a few shapes that its group's record gives."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bilink._compile import kernel
from bilink.projection.peers.records import Records
from bilink.projection.tiles import Floats, Positions

RIDGE = 0.01  # about one event's worth, so it matters only for agents with a handful of links
QUIET_FLOOR = 0.25  # of a block's usual sum of squares; keeps the weight of a quiet record finite


class Terms(NamedTuple):
    """The model of one null."""

    means: Floats
    """[group, event, type]"""
    weights: Floats
    """[group, event, type]"""
    shapes: Floats
    """[group, event, shape, type]: what an agent's coefficients add to the means."""
    lead: Floats
    """[group, event]: how far the leading side is ahead, then how the first shapes move that."""
    worth: Floats
    """[agent, block]: what a link counts for."""
    absence_counts: bool


class Regression:
    """`run` leaves the weighted residuals in `values[agent, event, type]`."""

    def __init__(self, records: Records, terms: Terms) -> None:
        self.records, self.terms = records, terms
        self.weights, self.trust = terms.weights, np.ones(records.group.shape)
        n_agents, n_shapes = len(records.codes), terms.shapes.shape[2]
        self.normal = np.zeros((n_agents, n_shapes, n_shapes))
        self.moments = np.zeros((n_agents, n_shapes))
        self.values = np.zeros((*records.codes.shape, records.n_types))
        self._subtract(np.zeros((n_agents, 0)))
        self.squares = np.einsum("itk,itk->it", self.values, self.values)
        self.repetitions = _repetitions(self.values, records)

    def run(self, discount: float, levelling: float, skipped: int = 0) -> Floats:
        """Fit all but the first `skipped` shapes, and return each agent's plain sum of squares.

        An event's weight is its number of repetitions to the power of minus `discount`. Evidence
        comes block by block, so an agent's record in a block is then brought towards the length of
        the others' (`levelling` 1 does so fully), and long blocks halfway towards short ones.
        """
        records, terms, share = self.records, self.terms, self.repetitions**-discount
        squares = records.sum_blocks(self.squares * share)
        usual = squares.sum(axis=0) / np.maximum((records.group >= 0).sum(axis=0), 1) + 1e-12
        self.trust = (squares / usual + QUIET_FLOOR) ** (-levelling / 2) * usual**-0.25
        self.weights = terms.weights * np.sqrt(share)[:, None]
        shapes = terms.shapes * self.weights[:, :, None]
        shapes[:, :, :skipped] = self.normal[:] = self.moments[:] = 0
        products = shapes @ shapes.swapaxes(2, 3)
        shapes *= self.weights[:, :, None]
        _add_equations(records, terms, self.trust, shapes, products, self.normal, self.moments)
        normal = self.normal + RIDGE * np.eye(shapes.shape[2])
        coefficients = np.linalg.solve(normal, self.moments[..., None])[..., 0]
        return self._subtract(np.asarray(coefficients, float))

    def by_block(self, chosen: Positions) -> Floats:
        """[agent, block, shape]: each block's residuals along the chosen shapes."""
        records, shapes = self.records, self.terms.shapes[:, :, chosen] * self.weights[:, :, None]
        lengths = np.sqrt(records.sum_blocks(np.square(shapes).sum(axis=3)))
        shapes = np.ascontiguousarray(shapes / (lengths[:, records.block, :, None] + 1e-9))
        sums = np.zeros((*records.group.shape, len(chosen)))
        _add_projections(records, self.values, shapes, sums)
        return sums

    def _subtract(self, coefficients: Floats) -> Floats:
        squares = np.zeros(len(coefficients))
        weights = self.trust, self.weights
        _fill_residuals(self.records, self.terms, *weights, coefficients, self.values, squares)
        return squares


def _repetitions(values: Floats, records: Records) -> Floats:
    """How many events of its block each event stands for: the sum of its squared correlations."""
    n_types, counts = records.n_types, np.ones(len(records.block))
    for block, (start, stop) in enumerate(pairwise(records.starts)):
        if stop - start > 1:
            cells = values[records.group[:, block] >= 0, start:stop]
            own = cells.transpose(1, 2, 0) @ cells.transpose(1, 0, 2)
            size = np.sqrt(np.square(own).sum(axis=(1, 2))).repeat(n_types) + 1e-12
            flat = cells.reshape(len(cells), len(size)) / np.sqrt(size)
            sums = np.einsum("it,it->t", flat, np.linalg.multi_dot([flat, flat.T, flat]))
            counts[start:stop] = sums.reshape(-1, n_types).sum(axis=1)
    return np.maximum(counts, 1)


@kernel
def _add_equations(
    records: Records,
    terms: Terms,
    trust: Floats,
    shapes: Floats,
    products: Floats,
    normal: Floats,
    moments: Floats,
) -> None:
    codes, block, _, group, n_types = records
    means, worth, n_shapes = terms.means, terms.worth, shapes.shape[2]
    for i in range(len(codes)):
        for t in range(len(block)):
            b, code = block[t], codes[i, t]
            g, weight = group[i, b], trust[i, b]
            if g < 0 or not (code or terms.absence_counts):
                continue
            for k in range(n_types):
                value = weight * ((code == k + 1) * worth[i, b] - means[g, t, k])
                for f in range(n_shapes):
                    moments[i, f] += value * shapes[g, t, f, k]
            for f in range(n_shapes):
                for h in range(n_shapes):
                    normal[i, f, h] += weight * products[g, t, f, h]


@kernel
def _fill_residuals(
    records: Records,
    terms: Terms,
    trust: Floats,
    weights: Floats,
    coefficients: Floats,
    out: Floats,
    squares: Floats,
) -> None:
    codes, block, _, group, n_types = records
    means, _, shapes, lead, worth, absence_counts = terms
    n_shapes = coefficients.shape[1]
    n_loyalties = min(lead.shape[2] - 1, n_shapes)
    for i in range(len(codes)):
        for t in range(len(block)):
            b, code = block[t], codes[i, t]
            g = group[i, b]
            if g < 0 or not (code or absence_counts):
                continue
            # Disloyalty ends at indifference: to oppose the majority is to take a side.
            change = 0.0
            for f in range(n_loyalties):
                change += coefficients[i, f] * lead[g, t, f + 1]
            kept = 1.0 if lead[g, t, 0] + change >= 0 else -lead[g, t, 0] / change
            for k in range(n_types):
                value = (code == k + 1) * worth[i, b] - means[g, t, k]
                for f in range(n_shapes):
                    part = kept if f < n_loyalties else 1.0
                    value -= part * coefficients[i, f] * shapes[g, t, f, k]
                out[i, t, k] = value * weights[g, t, k] * trust[i, b]
                squares[i] += (value / worth[i, b]) ** 2


@kernel
def _add_projections(records: Records, values: Floats, shapes: Floats, out: Floats) -> None:
    _, block, _, group, n_types = records
    for i in range(len(values)):
        for t in range(len(block)):
            b = block[t]
            for f in range(shapes.shape[2] if group[i, b] >= 0 else 0):
                for k in range(n_types):
                    out[i, b, f] += values[i, t, k] * shapes[group[i, b], t, f, k]
