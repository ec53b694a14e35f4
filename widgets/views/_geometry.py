"""Keeping links and labels clear of the nodes."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from bilink.widgets.views._picture import text_width

Floats = NDArray[np.float64]

MOST_BENT_LINKS = 1_000  # in a thicket no way is clear, and no single link shows
MOST_FITTED_LABELS = 300
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])  # above, below, right and left of a node
ARROW = np.array([(2, 0), (10, 3.5), (10, -3.5)])  # its tip and barbs: pixels back and aside
_DETOURS = np.array([0, 1.2, -1.2, 1.8, -1.8, 2.5, -2.5])  # in clearances


def spacing(xy: Floats) -> float:
    """The usual distance to the nearest other node; infinite if there is none."""
    distinct = np.unique(xy, axis=0)
    return float(np.median(KDTree(distinct).query(distinct, k=[2])[0])) if len(xy) else np.inf


def bends(xy: Floats, pairs: NDArray[np.intp], clearance: float) -> Floats:
    """How far each link's middle swerves left to miss other nodes, as a share of its length."""
    if len(pairs) > MOST_BENT_LINKS or len(pairs) * len(xy) > 3_000_000:
        return np.zeros(len(pairs))
    points = xy @ (1, 1j)
    start, chord = points[pairs[:, 0]], np.diff(points[pairs])[:, 0] + 1e-9 * clearance
    seen = (points - start[:, None]) / chord[:, None]  # from each link, which runs from 0 to 1
    room = clearance / np.abs(chord)
    link, node = np.nonzero((abs(seen.real - 0.5) < 0.49) & (abs(seen.imag) < 4 * room[:, None]))
    along, aside = seen[link, node].real, seen[link, node].imag
    offered = np.clip(_DETOURS[:, None] * room, -0.3, 0.3)
    gaps = abs(aside - 4 * offered[:, link] * along * (1 - along)) / room[link]
    costs = np.array([np.bincount(link, hit, len(pairs)) for hit in np.maximum(1 - gaps, 0) ** 2])
    costs = costs + 0.01 * abs(_DETOURS[:, None])
    costs[0] /= 3  # a curve must do much better than the straight way
    return np.asarray(offered[costs.argmin(axis=0), np.arange(len(pairs))])


def label_places(
    xy: Floats, labels: list[str], order: NDArray[np.intp], size: int, usual: float
) -> tuple[NDArray[np.uint8], Floats]:
    """Each label's side, and the pixels per unit from which it covers no node or earlier label."""
    sides, wide = np.zeros(len(xy), np.uint8), 0.3 * size * np.array([*map(len, labels)]) + 2
    if len(xy) < 2:
        return sides, np.zeros(len(xy))
    squeezed = KDTree(xy / (4, 1))  # labels reach further across than up
    gap = squeezed.query(squeezed.data, k=[2])[0][:, 0]
    scales = np.maximum(wide / 2, 2 * size) / np.maximum(gap, 1e-12)  # safe, but later than need be
    centres, halves, radius = np.zeros_like(xy), np.zeros_like(xy), 7
    across = (xy[:, 0] - xy[:, 0].min()) / (np.ptp(xy[:, 0]) or 1)
    order = order[:MOST_FITTED_LABELS]
    neighbours = squeezed.query(squeezed.data[order], k=range(2, min(len(xy), 40) + 1))[1]
    for node, near in zip(order, neighbours, strict=True):
        half = np.array([text_width(labels[node], size) / 2 + 1, size / 2])
        offsets, told = SIDES * (half + radius + 1), near[halves[near, 0] > 0]
        # Two boxes overlap in each direction for one range of scales.
        apart = xy[node] - xy[[*near, *told]] + 1e-12
        shift = offsets[:, None] - np.vstack([np.zeros((len(near), 2)), centres[told]])
        reach = half + np.vstack([np.full((len(near), 2), radius - 1), halves[told]])
        first, last = np.sort([(-reach - shift) / apart, (reach - shift) / apart], axis=0)
        first = np.maximum(first.max(axis=2), np.concatenate([0 * near, scales[told]]))
        free = np.where(first < last.min(axis=2), last.min(axis=2), 0).max(axis=1)
        free[2:][[across[node] > 0.8, across[node] < 0.2]] = np.inf  # it would leave the frame
        side = sides[node] = np.maximum(free, 0.7 * usual).argmin()  # the first that will do
        scales[node], centres[node], halves[node] = free[side], offsets[side], half
    return sides, scales


def paths(ends: Floats, bend: Floats, radius: Floats | None) -> list[Floats]:
    """Straight links, curved ones, and arrowheads at ends of this `radius`, as points."""
    start, stop = (ends @ (1, 1j)).T[..., None]
    along, swerve = np.linspace(0, 1, 17), -4j * bend[:, None]  # on a page, y runs downwards
    curved = bend != 0
    arcs = start[curved] + (stop - start)[curved] * along * (1 + swerve[curved] * (1 - along))
    parts = [np.hstack([start, stop])[~curved], arcs]
    if radius is not None:
        heading = np.exp(1j * np.angle((stop - start) * (1 - swerve)))
        parts.append(stop - heading * (radius[:, None] + ARROW[[1, 0, 2]] @ (1, 1j)))
    return [np.stack([part.real, part.imag], axis=-1) for part in parts if len(part)]
