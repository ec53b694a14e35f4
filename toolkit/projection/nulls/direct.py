"""The null that an agent's choice of type owes nothing to another, given all the rest."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from bilink._checks import TooLargeError, check_memory
from bilink._tasks import one_blas_thread, run_tasks
from bilink.data import Bipartite
from bilink.projection.counts import Overlap
from bilink.projection.null import TYPED, Null
from bilink.projection.saddlepoint import tail_scores
from bilink.projection.signs import Signs
from bilink.projection.tiles import LOG10_E, Floats, Stored, Test, Tile, count_pairs

Codes = NDArray[np.int8]

MOST_RIDGE = 240.0  # in events; more lets friends of friends through, less fits noise
UNLINKED_BELOW = 1.5  # a normal score
LEAST_CHANCE = 0.1  # no fitted chance falls below this share of the agent's preference
EVENTS_PER_PREDICTOR = 1.0
LEAST_EVENTS = 30
MOST_AGENTS = 1000
MOST_OPERATIONS = 5e12
CELLS_FOR_THREADS = 50_000
N_FINDINGS = 6

_INSTEAD = "or use a pairwise null such as 'peers-present'"


def direct(data: Bipartite, signs: Signs, n_jobs: int, progress: bool) -> dict[int, Test]:
    n_agents = data.shape[0]
    codes, used = _coded(data)
    everyone = Tile.spanning(0, count_pairs(n_agents), n_agents)
    regressed = _with_enough_events(data, everyone, len(used))
    relations = np.array([sign.relation[np.ix_(used, used)] for sign in signs.values()], float)
    task = partial(_regress, codes, relations)
    threads = n_jobs if codes.size > CELLS_FOR_THREADS else 1
    results = np.full((N_FINDINGS, len(signs), n_agents, n_agents), np.nan)
    with one_blas_thread():
        rows = run_tasks(task, regressed, label="Regressing", n_jobs=threads, progress=progress)
        for findings, agent in zip(rows, regressed, strict=True):
            results[:, :, agent] = findings

    tests: dict[int, Test] = {}
    for row, (value, sign) in enumerate(signs.items()):
        z, unexplained = _pair_scores(results[:, row])
        observed = Overlap(data.matrix, sign.relation)(everyone)
        expected = np.maximum(observed - unexplained, 0)
        tests[value] = Stored(observed, expected, log_ndtr(-z) * LOG10_E)
    return tests


def _coded(data: Bipartite) -> tuple[Codes, NDArray[np.intp]]:
    """The cells, coded 1.. into the types that occur, and which types those are."""
    n_agents, n_events = data.shape
    if n_agents < 3:
        raise ValueError(f"The direct null accounts for other agents: it needs 3, {_INSTEAD}.")
    if n_agents > MOST_AGENTS:
        raise TooLargeError(
            f"The direct null takes at most {MOST_AGENTS:,} agents; these data have {n_agents:,}. "
            f"Keep the most active with data.select(min_events_per_agent=...), {_INSTEAD}."
        )
    check_memory("The direct null's cells", 2 * n_agents * n_events, "Select fewer events.")
    occurs = np.bincount(data.matrix.data, minlength=1) > 0
    if occurs.sum() < 2:
        raise ValueError(
            "The direct null explains the choice among types, and fewer than two occur here. "
            "To test who takes part, use null='bicm' on data.binary()."
        )
    return occurs.cumsum(dtype=np.int8)[data.matrix.toarray()], np.flatnonzero(occurs) - 1


def _with_enough_events(data: Bipartite, everyone: Tile, n_types: int) -> list[int]:
    """The agents whose choices can be regressed; refuses data where most cannot, or too large."""
    meet = Overlap.of_any_type(data.matrix)(everyone) > 0
    ends = np.array(np.triu_indices(data.shape[0], 1))[:, meet]
    partners = np.bincount(ends.ravel(), minlength=data.shape[0])
    events = np.diff(data.matrix.indptr)
    predictors = partners * (n_types - 1.0)
    needed = np.maximum(EVENTS_PER_PREDICTOR * predictors, LEAST_EVENTS)
    active = partners > 0
    enough = active & (events >= needed)
    if not active.any():
        raise ValueError(
            "No two agents share an event: too sparse for the direct null. Add events."
        )
    if 2 * enough.sum() < active.sum():
        raise ValueError(
            f"These data are too short or sparse for the direct null: {enough.sum():,} of "
            f"{active.sum():,} active agents have enough events, and half must. The typical agent "
            f"joined {np.median(events[active]):,.0f} events and needs "
            f"{np.median(needed[active]):,.0f}, to account for the "
            f"{np.median(partners[active]):,.0f} agents that it meets. Add events, keep the most "
            f"active agents with data.select(min_events_per_agent=...), {_INSTEAD}."
        )
    operations = (3 * predictors**2 * (events + predictors))[enough].sum()
    if operations > MOST_OPERATIONS:
        raise TooLargeError(
            f"The direct null would take {operations:.1e} operations; the limit is "
            f"{MOST_OPERATIONS:.0e}. Select fewer agents or events, {_INSTEAD}."
        )
    largest = (partners * events).max() * n_types
    check_memory("One agent's regression", 64 * largest, "Select fewer agents or events.")
    return np.flatnonzero(enough).tolist()


def _regress(codes: Codes, relations: Floats, agent: int) -> Floats:
    """What each other agent adds to explaining this one's types: `[findings, signs, agents]`.

    The findings are the count that the rest leave unexplained, its deviation, the part of it that
    lopsided events could explain, and normal scores with that part, without it, and pairwise.
    """
    n_types = relations.shape[1]
    out = np.full((N_FINDINGS, len(relations), len(codes)), np.nan)
    cells = codes[:, codes[agent] > 0]
    partners = np.flatnonzero(cells.any(axis=1) & (np.arange(len(codes)) != agent))
    types = np.arange(1, n_types + 1)[:, None]
    preferences = (cells[agent] == types).mean(axis=1)
    if np.count_nonzero(preferences) < 2:
        return out
    choice = (cells[agent] == types) - preferences[:, None]  # [types, events]
    others = cells[partners]
    present = (others > 0).astype(float)
    chosen = others[:, None] == types  # [partners, types, events]
    met, crowd_size = present.sum(axis=1), present.sum(axis=0)
    habits = chosen.sum(axis=2) / met[:, None]

    # Centred indicators sum to zero, so one dimension fewer holds them.
    basis = np.linalg.qr(np.eye(n_types)[:, 1:] - 1 / n_types).Q
    n_partners, n_dimensions = len(partners), n_types - 1
    by_partner = (n_partners, n_dimensions, -1)
    predictors = basis.T @ (chosen - habits[:, :, None] * present[:, None])
    design, target = predictors.reshape(n_partners * n_dimensions, -1), basis.T @ choice
    alone = design @ target.T
    inverse = _ridge_inverse(design, alone, np.square(target).mean())
    effects = inverse @ alone

    # One inverse gives every partner's residuals on all the other partners.
    each = np.arange(n_partners)
    blocks = inverse.reshape(n_partners, n_dimensions, n_partners, n_dimensions)[each, :, each]
    residualise = (np.linalg.inv(blocks) @ inverse.reshape(by_partner)).reshape(inverse.shape)
    residuals = (residualise @ design).reshape(by_partner)

    # Were types dealt at random within events, a partner's type less the crowd's shares would be
    # unrelated to anything about this agent.
    shares = chosen.sum(axis=0) / np.maximum(crowd_size, 1)
    following = _fit_to_crowd(choice, shares, crowd_size)
    own_way, crowd = basis.T @ (choice - following), basis.T @ shares
    crowd_part = np.stack([present @ (row * own_way).T for row in crowd], axis=1)
    crowd_part -= (present @ crowd.T / met[:, None])[:, :, None] * (present @ own_way.T)[:, None]
    lopsided = design @ following.T @ basis + crowd_part.reshape(alone.shape)

    # The agent's chances at each event, fitted without that event and the partner under test, and
    # trusted only as far as they predict: fitted noise must not pass for certainty.
    leverage = np.einsum("pt,pt->t", design, (blocks @ residuals).reshape(design.shape))
    errors = (choice - basis @ effects.T @ design) / (1 - leverage)
    beyond = choice - errors - following
    trust = np.clip(np.vdot(beyond, choice - following) / max(np.vdot(beyond, beyond), 1e-12), 0, 1)
    chances = (-trust * basis @ effects.reshape(by_partner).mT) @ residuals
    chances += preferences[:, None] + following + trust * beyond
    usual = np.broadcast_to(preferences[:, None], (1, *choice.shape))

    products = np.stack([residualise @ alone, residualise @ lopsided, alone])
    for row, relation in enumerate(relations):
        lift = relation @ basis
        count, part, plain = products.reshape(3, n_partners, -1) @ (basis.T @ lift).ravel()
        part = np.maximum(part, 0)
        law = lift @ residuals, chances, LEAST_CHANCE * preferences
        (whole, net), deviation = tail_scores(np.array([count, count - part]), *law)
        pairwise, high = whole.copy(), whole > 0.5  # it can only lower a score, so skip low ones
        pairwise[high] = tail_scores(
            plain[None, high], lift @ predictors[high], usual, preferences
        )[0][0]
        out[:, row, partners] = count, deviation, part, whole, net, pairwise
    return out


def _ridge_inverse(design: Floats, alone: Floats, variance: float) -> Floats:
    """The penalised inverse Gram matrix.

    Partners that matter in a first fit are hardly penalised, so nothing leaks past them; the
    others are shrunk, which saves events, but less so where short data cannot tell them apart.
    """
    (n_predictors, n_events), n_dimensions = design.shape, alone.shape[1]
    most = min(MOST_RIDGE, 12 * (n_events / n_predictors) ** 2) / (n_dimensions + 1)
    gram = design @ design.T
    first_fit = np.linalg.solve(gram + most / 10 * np.eye(n_predictors), alone)
    strength = np.square(first_fit).reshape(-1, n_dimensions**2).mean(axis=1)
    ridge = np.repeat(1 / (2 * strength / variance + 1 / most), n_dimensions)
    return np.asarray(np.linalg.inv(gram + np.diag(ridge)), float)


def _fit_to_crowd(choice: Floats, shares: Floats, crowd_size: Floats) -> Floats:
    """The part of an agent's centred choices that follows the others' shares of the types."""
    lean = shares - (shares @ crowd_size / crowd_size.sum())[:, None]
    features = np.array([lean * (crowd_size > 0), lean * crowd_size / crowd_size.mean()])
    features -= features.mean(axis=2, keepdims=True)
    flat = features.reshape(2, -1)
    slopes = np.linalg.solve(flat @ flat.T + 1e-3 * np.eye(2), flat @ choice.ravel())
    return np.tensordot(slopes, features, 1)


def _pair_scores(by_direction: Floats) -> tuple[Floats, Floats]:
    """Each pair's normal score (minus infinity if untested) and its unexplained count."""
    first, second = np.triu_indices(by_direction.shape[1], 1)
    both = np.array([by_direction[:, first, second], by_direction[:, second, first]])
    tested = np.flatnonzero(np.isfinite(both).all(axis=1).any(axis=0))
    both = both[:, :, tested]
    both = np.where(np.isfinite(both).all(axis=1, keepdims=True), both, 0)
    # The directions are strongly correlated. An average is valid however strongly.
    weights = both[:, 1] / both[:, 1].sum(axis=0)
    count, deviation, lopsided, whole, net, pairwise = (both * weights[:, None]).sum(axis=0)
    shift = lopsided / deviation
    share = _common_share(whole, shift)

    scores, unexplained = np.full(len(first), -np.inf), np.zeros(len(first))
    # From one end or the other, a straight line understates the score, however its tail bends.
    partly = np.minimum(whole - share * shift, net + (1 - share) * shift)
    # Accounting for an agent who follows two strangers relates them: a link must also show alone.
    scores[tested] = np.minimum(partly, pairwise)
    unexplained[tested] = count - share * lopsided
    return scores, unexplained


def _common_share(z: Floats, shift: Floats) -> float:
    """How much of what lopsided events could explain they do explain, from 0 to 1.

    Events that sway everyone lift every pair's score by its `shift`, and links lift only some: so
    find the share that centres the pairs that look unlinked. Unless that is clearly under a half,
    the events may be all there is, and are given the whole.
    """
    z, shift = z[shift > 1e-9], shift[shift > 1e-9]
    if not len(z):
        return 1.0
    share = max(0.0, float(np.quantile(z / shift, 0.25, weights=shift, method="inverted_cdf")))
    for _ in range(10):
        left = z - share * shift
        weights = shift * (left < UNLINKED_BELOW)
        information = weights @ shift
        if information < 1:
            return 1.0
        share = max(0.0, float(share + weights @ np.maximum(left, -UNLINKED_BELOW) / information))
    return share if share + 2 / np.sqrt(information) < 0.5 else 1.0


OFFERED = {
    "direct": Null(
        "an agent's choice of type is explained by the other agents and by lopsided events "
        "(its p-values are asymptotic, not exact)",
        TYPED,
        "asymptotic saddlepoint tails of a ridge-regression score that accounts for all other "
        "agents, averaged over both directions (p = 1 where both have too few events)",
        direct,
    )
}
