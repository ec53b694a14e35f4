"""The approximate law of one pair's overlap, given every degree.

At each event, 0, 1 or 2 of the pair take part, with weights that say how readily the other agents
make up the event's degree. The pair's own degrees and its overlap fix how many events are of each
kind. The chance of those counts is a saddlepoint in two dimensions, and that of sharing out the
single links is binomial. Masses are not normalised.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bilink._compile import kernel
from bilink.models.conditioning import Conditioned, masses_of_the_rest
from bilink.models.grid import Grid
from bilink.projection.tiles import Floats

_LEAST_WEIGHT = 1e-12  # below this a weight is rounding error
_ALIKE = 1e-7  # two classes whose chances are closer cannot be told apart by their difference
_LARGEST_LOG_ODDS = 150.0
_GOSPER = 1 / 12  # keeps Stirling's formula within 3% down to a count of 0
_SETTLED = 1e-3
_RIDGE = 1e-12
_POOLED = 1.15  # events whose odds are within this factor share their mean chances


class Fields(NamedTuple):
    """What all pairs' laws are made from. Tables are [agent class, event class].

    `odds` is 0 where the degrees force a cell. `without_one[s]` and `without_two[s]` are the
    chances that the other agents bring all but s of an event's degree. `spare` holds how many
    gaps, and how many links, each event has among the agents who are free to take part.
    """

    odds: Floats
    chance: Floats
    without_one: Floats
    without_two: Floats
    spare: Floats
    sizes: Floats
    free_degrees: Floats

    @classmethod
    def of(cls, grid: Grid, conditioned: Conditioned) -> "Fields":
        free, full = np.isfinite(conditioned.plain), conditioned.plain == np.inf
        agent_degrees, event_degrees = (part.ravel() for part in grid.split(grid.targets[0]))
        lines = conditioned.given_agents.T, grid.agent_sizes, event_degrees
        one, two = (masses_of_the_rest(*lines, taken).transpose(0, 2, 1) for taken in (1, 2))
        links = event_degrees - grid.agent_sizes @ full
        parts = (
            free * np.exp(conditioned.plain.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)),
            expit(conditioned.given_agents),
            one,
            two,
            [grid.agent_sizes @ free - links, links],
            grid.event_sizes,
            agent_degrees - full @ grid.event_sizes,
        )
        return cls(*(np.array(part, order="C") for part in parts))


class PairLaw(NamedTuple):
    """`events` has a row for each pool of like events: the weights of 0, 1 and 2, and its size.

    A single link is the first agent's with odds `lean`. Overlaps run from `least` to `most`.
    """

    events: Floats
    first: int
    second: int
    lean: float
    least: int
    most: int


@kernel
def pair_law(fields: Fields, a: int, b: int) -> PairLaw:
    """The law of two classes that are free in the same events, forced links aside."""
    odds, chance, one, two, spare, sizes, degrees = fields
    events, used, lean = np.zeros((len(sizes), 4)), 0, 1.0
    n_events = never_both = never_neither = pool_end = 0.0
    for e in range(len(sizes)):
        if odds[a, e] == 0:
            continue
        p, q = chance[a, e], chance[b, e]
        if abs(p - q) < _ALIKE:
            none, single, both = two[0, a, e], two[1, a, e], two[2, a, e]
        else:  # leaving out either agent alone mixes these three in known shares
            scale = 1 / (p - q)
            none = (p * one[0, a, e] - q * one[0, b, e]) * scale
            single = (p * one[1, a, e] - q * one[1, b, e]) * scale
            both = ((1 - q) * one[1, b, e] - (1 - p) * one[1, a, e]) * scale
        none = max(none, _LEAST_WEIGHT) * (spare[0, e] > 1)
        single = max(single, _LEAST_WEIGHT) * (odds[a, e] + odds[b, e])
        both = max(both, _LEAST_WEIGHT) * (spare[1, e] > 1) * odds[a, e] * odds[b, e]
        if odds[a, e] > pool_end or none * both == 0:  # classes come in rising order
            used, pool_end = used + 1, _POOLED * odds[a, e] * (none * both > 0)
        scale = sizes[e] / (none + single + both)
        events[used - 1, 0] += none * scale
        events[used - 1, 1] += single * scale
        events[used - 1, 2] += both * scale
        events[used - 1, 3] += sizes[e]
        n_events += sizes[e]
        never_both += sizes[e] * (both == 0)
        never_neither += sizes[e] * (none == 0)
        lean = odds[a, e] / odds[b, e]
    links = degrees[a] + degrees[b]
    least = max(0.0, links - n_events)
    most = min(degrees[a], degrees[b], n_events - never_both, links - never_neither)
    return PairLaw(events[:used], int(degrees[a]), int(degrees[b]), lean, int(least), int(most))


@kernel
def rough_moments(law: PairLaw) -> tuple[float, float]:
    """The overlap's mean and variance, if the counts were normal."""
    singles, doubles, c01, c02, c12 = _tilted(law.events, 1.0, 1.0)
    determinant, share = c01 * c02 + c12 * (c01 + c02), law.lean / (1 + law.lean)
    split = singles * share * (1 - share) + _RIDGE
    precision = (c01 + 4 * c02 + c12) / determinant + (2 * share - 1) ** 2 / split
    missing = law.first + law.second - singles - 2 * doubles
    owed = law.first - doubles - share * (singles + missing)
    pull = missing * (2 * c02 + c12) / determinant - owed * (2 * share - 1) / split
    return min(max(doubles + pull / precision, law.least), law.most), 1 / precision


@kernel
def log_masses(law: PairLaw, start: int, middle: int, stride: int, depth: float) -> Floats:
    """From an overlap away from `middle`, until the log mass falls by `depth` or the range ends.

    Far from that end, masses are solved every `stride` overlaps, with parabolas between them.
    """
    direction, last = (1, law.most - start) if start >= middle else (-1, start - law.least)
    out, state = np.empty(last + 1), np.zeros(7)
    state[2], state[3], state[4], state[5], state[6] = _tilted(law.events, 1.0, 1.0)
    out[0] = peak = _log_mass(law, start, state)
    at = 0
    while at < last and out[at] > peak - depth:
        step = max(1, min(stride, (last - at) // 6))
        out[at + step] = near = _log_mass(law, start + direction * (at + step), state)
        if step > 1:
            far = _log_mass(law, start + direction * (at + 2 * step), state)
            slope, bend = (far - out[at]) / 2, (far + out[at]) / 2 - near
            for k in range(1, 2 * step + 1):
                x = k / step - 1
                out[at + k] = near + x * (slope + x * bend)
            step *= 2
        at, peak = at + step, max(peak, near)
    return out[: at + 1]


@kernel
def _log_mass(law: PairLaw, overlap: int, state: Floats) -> float:
    """Newton steps from `state`: the log tilts of single and double links, and their moments."""
    singles = law.first + law.second - 2 * overlap
    x = y = gain = 0.0
    for steps in range(200):
        c01, c02, c12 = state[4], state[5], state[6]
        more_singles, more_doubles = singles - state[2], overlap - state[3]
        scale = 1 / (c01 * c02 + c12 * (c01 + c02))
        d1 = (c02 * more_singles + c12 * (more_singles + more_doubles)) * scale
        d2 = (c01 * more_doubles + c12 * (more_singles + more_doubles)) * scale
        gain = (more_singles * d1 + more_doubles * d2) / 2
        if steps and gain < _SETTLED:
            break
        spread = max(abs(d1), abs(d2), abs(d1 - d2), _RIDGE)
        length = math.log1p(spread) / spread  # a step this long cannot overshoot
        state[0] += length * d1
        state[1] += length * d2
        x, y = math.exp(state[0]), math.exp(state[1])
        state[2], state[3], state[4], state[5], state[6] = _tilted(law.events, x, y)
    log_mass: float = -gain - state[0] * singles - state[1] * overlap
    for e in range(len(law.events)):
        log_mass += law.events[e, 3] * math.log(
            law.events[e, 0] + law.events[e, 1] * x + law.events[e, 2] * y
        )
    c01, c02, c12 = state[4] + _GOSPER, state[5] + _GOSPER, state[6] + _GOSPER
    log_mass -= math.log(c01 * c02 + c12 * (c01 + c02)) / 2
    own, others = law.first - overlap, law.second - overlap
    log_mass += math.lgamma(singles + 1) - math.lgamma(own + 1) - math.lgamma(others + 1)
    return log_mass + own * math.log(law.lean) - singles * math.log1p(law.lean)


@kernel
def _tilted(events: Floats, x: float, y: float) -> tuple[float, float, float, float, float]:
    """The mean numbers of single and double links, and minus the three kinds' covariances."""
    singles = doubles = 0.0
    c01 = c02 = c12 = _RIDGE
    for e in range(len(events)):
        none, single, both = events[e, 0], events[e, 1] * x, events[e, 2] * y
        scale = 1 / (none + single + both)
        none, single, both = none * scale, single * scale, both * scale
        singles += events[e, 3] * single
        doubles += events[e, 3] * both
        c01 += events[e, 3] * single * none
        c02 += events[e, 3] * both * none
        c12 += events[e, 3] * both * single
    return singles, doubles, c01, c02, c12
