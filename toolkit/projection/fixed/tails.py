"""Both tails of the approximate laws, solved when first asked for and then remembered."""

import math

import numpy as np

from bilink._compile import kernel
from bilink.projection.fixed.pair_law import Fields, PairLaw, log_masses, pair_law, rough_moments
from bilink.projection.tiles import LOG10_E, Counts, Floats, Positions

ROUGH_MEAN, ROUGH_VARIANCE, LOG_TOTAL, MEAN = range(4)
N_MOMENTS = 4

_DEPTH = 7.5  # a tail is summed until its masses fall by this much, in natural logs
_CENTRE = 4.0  # standard deviations within which tails come with the normalising sum
_MARGIN_RATE, _MOST_MARGIN = 0.01, 0.12  # in log-odds
_STRIDE = 0.8  # standard deviations between solved masses


@kernel
def fill_tails(
    fields: Fields,
    part: Positions,
    forced: Counts,
    log_margins: Floats,
    moments: Floats,
    remembered: Floats,
    first: Counts,
    second: Counts,
    counts: Counts,
    lower: bool,
    screen: float,
    expected: Floats,
    log10_p: Floats,
) -> None:
    """The mean and the tail for pairs of classes that are in one `part`, numbered from 0.

    `moments` and `remembered` have a row for each pair of classes, with NaN for what is not yet
    known. A squared normal score below `screen` leaves `log10_p` alone.
    """
    for k in range(len(counts)):
        a, b = max(first[k], second[k]), min(first[k], second[k])
        if part[a] != part[b] or part[a] < 0:
            continue
        row, count = a * (a + 1) // 2 + b, counts[k] - forced[a]
        if math.isnan(moments[row, ROUGH_MEAN] + moments[row, ROUGH_VARIANCE]):
            moments[row, ROUGH_MEAN], moments[row, ROUGH_VARIANCE] = rough_moments(
                pair_law(fields, a, b)
            )
        mean = moments[row, ROUGH_MEAN]
        expected[k] = forced[a] + mean
        excess = mean - count if lower else count - mean
        if screen > 0 and (
            excess <= 0 or (excess + 1) ** 2 < screen * moments[row, ROUGH_VARIANCE]
        ):
            continue
        # Only outward tails are summed: up from the middle, and down from below it.
        middle = round(mean)
        is_outward = (count < middle) == lower
        if not is_outward:
            count += 1 if lower else -1
        slot = count - max(-1, middle - remembered.shape[1] // 2)
        log_odds = remembered[row, slot] if 0 <= slot < remembered.shape[1] else math.nan
        if math.isnan(log_odds + moments[row, MEAN]):
            log_odds = _outward_tail(pair_law(fields, a, b), count, moments[row], remembered[row])
        expected[k] = forced[a] + moments[row, MEAN]
        log_odds = log_odds if is_outward else -log_odds
        log_odds += _margin(log_odds, max(log_margins[a], log_margins[b]))
        log10_p[k] = LOG10_E * (min(log_odds, 0.0) - math.log1p(math.exp(-abs(log_odds))))


@kernel
def _margin(log_odds: float, for_few_agents: float) -> float:
    """What keeps small tails from falling below the true ones. It is nothing at even odds."""
    depth = abs(log_odds)
    margin = min(_MARGIN_RATE * depth, _MOST_MARGIN) + for_few_agents * min(depth / 2, 1.0)
    return math.copysign(margin, -log_odds)


@kernel
def _outward_tail(law: PairLaw, count: int, moments: Floats, remembered: Floats) -> float:
    """The log-odds of a tail. Threads may share the memory: each entry has one way to be found."""
    middle, deviation = round(moments[ROUGH_MEAN]), math.sqrt(moments[ROUGH_VARIANCE])
    stride, offset = int(_STRIDE * deviation), max(-1, middle - len(remembered) // 2)
    reach = int(_CENTRE * deviation)
    log_odds = math.nan if law.least <= count <= law.most else -math.inf
    if abs(count - middle) <= reach or math.isnan(moments[LOG_TOTAL] + moments[MEAN]):
        above = log_masses(law, middle, middle, stride, 2 * _DEPTH)
        below = above[:0]
        if middle > law.least:
            below = log_masses(law, middle - 1, middle, stride, 2 * _DEPTH)
        ups, downs = _outward_sums(above, above[0]), _outward_sums(below, above[0])
        total = ups[0] + (downs[0] if len(downs) else 0.0)
        moments[LOG_TOTAL] = above[0] + math.log(total)
        moments[MEAN] = middle + (ups[1:].sum() - downs.sum()) / total
        for overlap in range(middle - min(reach, len(downs)), middle + min(reach + 1, len(ups))):
            tail = ups[overlap - middle] if overlap >= middle else downs[middle - 1 - overlap]
            if tail > math.exp(-_DEPTH):
                found = math.log(tail / (total - tail))
                log_odds = found if overlap == count else log_odds
                if 0 <= overlap - offset < len(remembered):
                    remembered[overlap - offset] = found
    if math.isnan(log_odds):
        masses = log_masses(law, count, middle, stride, _DEPTH)
        log_sum = masses[0] + math.log(_outward_sums(masses, masses[0])[0])
        log_tail = min(log_sum - moments[LOG_TOTAL], 0.0)
        log_odds = log_tail - math.log1p(-math.exp(log_tail))
    if 0 <= count - offset < len(remembered):
        remembered[count - offset] = log_odds
    return log_odds


@kernel
def _outward_sums(log_terms: Floats, log_scale: float) -> Floats:
    sums, total = np.empty(len(log_terms)), 0.0
    for at in range(len(sums) - 1, -1, -1):
        total += math.exp(log_terms[at] - log_scale)
        sums[at] = total
    return sums
