"""Did switchers' ties move before they left? They are compared with like members who stayed."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from bilink._checks import check_count, check_memory, check_share
from bilink._tasks import run_tasks
from bilink.data.labels import Array
from bilink.data.provenance import mark_simulated
from bilink.projection.tiles import Floats
from bilink.studies.ballots import check_choices, sittings
from bilink.studies.switching.contrasts import Sums, pool, regress
from bilink.studies.switching.spans import Spans
from bilink.studies.switching.timeline import Timeline

MEASURES = {
    "lean": "agreement with the new group less that with the old",
    "old": "agreement with the old group",
    "new": "agreement with the new group",
}
FEWEST_VOTES = 5  # before the switch, of a member who is to be compared
FEWEST_STAYERS = 2  # each needs another to be compared with
MOST_STAYERS = 30  # the nearest, who show how far members wander by chance


class Case(NamedTuple):
    """A switcher, those who stay in either group, and the edges of the windows on each side."""

    switcher: int
    old: Array
    new: Array
    before: Array
    after: Array


@dataclass(frozen=True, eq=False, repr=False)
class EventStudy:
    """Switchers' agreement around the switch, beyond that of matched members who stayed.

    `SwitchingStudy.event_study` makes one. Agreement is the share of a group's other members who
    cast the same ballot, so 0.1 is ten percentage points. The measure "old" is the agreement with
    the old group, "new" that with the new one, and "lean" is new less old.

    Attributes
    ----------
    effects : DataFrame
        For each `measure` and window (`start`, `stop`), the `estimate` of the change since the
        first window, its interval (`lower`, `upper`), `p_value` and `n_switches`.
    trend : DataFrame
        For each measure, the same for the linear change over the span before the switch.
    by_switch : DataFrame
        The same trend for each switch and measure. Its p-values are not corrected.
    unit : str
        What `start` and `stop` count, such as "events" or "months".
    span : int
    confidence : float
    simulated : bool

    Examples
    --------
    >>> import bilink
    >>> found = bilink.switching_study(*bilink.datasets.parliament()).event_study()
    >>> found.measure, found.moved_before
    ('lean', True)
    """

    MEASURES: ClassVar[dict[str, str]] = MEASURES

    effects: pd.DataFrame
    trend: pd.DataFrame
    by_switch: pd.DataFrame
    unit: str
    span: int
    confidence: float
    simulated: bool

    @property
    def measure(self) -> str:
        """The measure that is judged: "lean", or "old" if most new groups have nobody lasting."""
        counts = self.trend["n_switches"]
        return "lean" if 2 * counts["lean"] >= counts["old"] else "old"

    @property
    def p_value(self) -> float:
        """The two-sided test of no trend before the switch; NaN if nobody can be compared."""
        return float(self.trend["p_value"][self.measure])

    @property
    def moved_before(self) -> bool:
        """Whether the trend's interval leaves out zero."""
        return self.p_value < 1 - self.confidence

    @property
    def summary(self) -> str:
        """The answer in a sentence or two."""
        if np.isnan(self.p_value):
            return (
                "Whether ties moved before the switch cannot be judged: that takes a switcher "
                f"who voted beside at least {FEWEST_STAYERS} members who stayed in the old group."
            )
        row = self.trend.loc[self.measure].to_dict()
        n, verb = int(row["n_switches"]), "rose" if row["estimate"] > 0 else "fell"
        answer = "Ties moved" if self.moved_before else "There is no clear sign that ties moved"
        low, high = (f"{100 * row[end]:+z.1f}" for end in ("lower", "upper"))
        return (
            f"{answer} before the switch. Over the {self.span:,} {self.unit} before "
            f"{'the one switch' if n == 1 else f'the {n:,} switches'} that could be compared, "
            f"a line fitted to {MEASURES[self.measure]} {verb} "
            f"by {abs(100 * row['estimate']):.1f} percentage points relative to matched members "
            f"who stayed ({100 * self.confidence:g}% interval of the change {low} to {high}; "
            f"p = {self.p_value:.2g})."
        )

    def __repr__(self) -> str:
        return f"EventStudy{' of simulated data' * self.simulated}: {self.summary}"


def compare_with_stayers(
    spans: Spans, cases: list[Case], edges: Array, matches: int, within: Any, confidence: float
) -> EventStudy:
    """The event study of these switches; `edges` cut the span after a switch into windows."""
    data = spans.timeline.data
    check_choices(data, "Agreement")
    check_count("matches", matches, 1, MOST_STAYERS - 1)
    check_share("confidence", confidence)
    blocks = sittings(data, within, spans.n_events)
    task = partial(_case_sums, spans.timeline, blocks, matches)
    sums = list(run_tasks(task, cases, label="Switches", n_jobs=1))
    tables = _tables(sums, np.r_[-edges[:0:-1], edges], confidence)
    effects, trend, by_switch = (mark_simulated(table, data.simulated) for table in tables)
    return EventStudy(effects, trend, by_switch, spans.unit, spans.span, confidence, data.simulated)


def _case_sums(timeline: Timeline, blocks: Array, matches: int, case: Case) -> Sums | None:
    """One switch's sums, or None if there is nobody to compare with."""
    events = np.r_[case.before[0] : case.before[-1], case.after[0] : case.after[-1]]
    n_windows = 2 * len(case.before) - 2
    check_memory(f"{n_windows:,} windows", 4000 * n_windows * len(events), "Use longer ones.")
    window = np.repeat(np.arange(n_windows), np.diff([case.before, case.after]).ravel())
    is_before = events < case.before[-1]
    members = np.r_[case.switcher, case.old]
    cells = timeline.by_event[:, events].tocsr()
    own, others = cells[members].toarray(), cells[case.new].toarray()
    to_old, to_new = _agreement(own, own[1:], among=True), _agreement(own, others, among=False)
    enough = np.flatnonzero(np.isfinite(to_old[:, is_before]).sum(axis=1) >= FEWEST_VOTES)
    if len(enough) <= FEWEST_STAYERS or enough[0] != 0:
        return None

    # The mean over the whole span is unrelated to the slope, so matching on it does not bring
    # about the regression to the mean that matching on the first window would.
    level = np.column_stack([_level(series[enough][:, is_before]) for series in (to_old, to_new)])
    nearest = np.argsort(np.square(level - level[0]).sum(axis=1), kind="stable")[: MOST_STAYERS + 1]
    series = np.array([to_new - to_old, to_old, to_new])[:, enough[nearest]]
    gaps = series - _mean(series, _matched(level[nearest], matches), "ij,mjt->mit")

    units = np.array([blocks[events], blocks.max() + 1 + events])
    return regress(gaps, window, n_windows, units, members[enough[nearest[1:]]])


def _agreement(ballots: Array, group: Array, among: bool) -> Floats:
    """The share of the group who voted alike. If `among`, all but the first are its members."""
    n_types = max(ballots.max(initial=0), group.max(initial=0)) + 1
    counts = np.array([(group == code).sum(axis=0) for code in range(n_types)])
    oneself = among * (np.arange(len(ballots)) > 0)[:, None]
    alike = counts[ballots, np.arange(ballots.shape[1])] - oneself
    voters = (len(group) - counts[0] - oneself) * (ballots > 0)
    return np.asarray(alike / np.where(voters > 0, voters, np.nan))


def _mean(values: Floats, weights: Array, subscripts: str) -> Floats:
    """Weighted means that leave out NaN, and are NaN where nothing is left."""
    total, count = (
        np.einsum(subscripts, weights, part, optimize=True)
        for part in (np.nan_to_num(values), np.isfinite(values).astype(float))
    )
    return np.asarray(total / np.where(count > 0, count, np.nan))


def _level(series: Floats) -> Floats:
    """Each member's mean, less all members' at the same votes."""
    centred = series - _mean(series, np.ones(len(series)), "i,it->t")
    return np.nan_to_num(_mean(centred, np.ones(series.shape[1]), "t,it->i"))


def _matched(level: Floats, matches: int) -> Floats:
    """For each member, a row that marks the nearest others. The switcher is nobody's match."""
    distance = np.square(level[:, None] - level).sum(axis=2)
    distance[:, 0] = distance[np.diag_indices(len(level))] = np.inf
    rank = distance.argsort(axis=1, kind="stable").argsort(axis=1)
    return np.asarray((rank < matches) & np.isfinite(distance), dtype=float)


def _tables(sums: list[Sums | None], edges: Array, confidence: float) -> list[pd.DataFrame]:
    """The tables `effects`, `trend` and `by_switch`. `edges` are those of the windows, in order."""
    found = {switch: one for switch, one in enumerate(sums) if one is not None}
    measures = pd.Index(MEASURES, name="measure")
    is_trend = np.tile(np.arange(len(edges)) == len(edges) - 1, len(measures))
    pooled = pd.DataFrame(np.nan, range(len(is_trend)), ["estimate", "lower", "upper", "p_value"])
    pooled = pool([*found.values()], confidence) if found else pooled.assign(n_switches=0)
    trend = pooled[is_trend].set_axis(measures)

    windows = pd.DataFrame({"start": edges[:-1], "stop": edges[1:]})
    effects = measures.to_frame().merge(windows, how="cross")
    effects = effects.join(pooled[~is_trend].reset_index(drop=True))
    reference = effects["start"] == edges[0]
    effects.loc[reference, "n_switches"] = trend["n_switches"].to_numpy()
    effects.loc[reference & (effects["n_switches"] > 0), "estimate"] = 0.0

    own = [pool([one], confidence)[is_trend] for one in found.values()] or [trend.iloc[:0]]
    keys = pd.MultiIndex.from_product([found, measures], names=["switch", "measure"])
    return [effects, trend, pd.concat(own).drop(columns="n_switches").set_axis(keys).reset_index()]
