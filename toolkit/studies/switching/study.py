"""How voting similarity moves around a change of group (Baltakys 2023, Fig. 5)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from bilink._checks import check_choice, check_count, check_memory, check_share
from bilink._tasks import run_tasks
from bilink.data import Bipartite
from bilink.data.labels import Array
from bilink.data.provenance import mark_simulated
from bilink.projection import NULLS, Network, project
from bilink.projection.nulls import choose_null
from bilink.projection.tiles import Floats, count_pairs
from bilink.studies.switching.spells import Aliases, Spells, SpellTable
from bilink.studies.switching.switches import REASONS, Filters, judge_changes
from bilink.studies.switching.timeline import Timeline

CURVES = ("switcher-old", "switcher-new", "old-old", "new-new", "old-new")
_ONLY_SHORT = r"short \w+(, short \w+)?"
_SUMMARY = ["log10_p", "lower", "upper", "n_pairs"]


class Cast(NamedTuple):
    """A switch's event, its agent, and those who stay in either group throughout its span."""

    event: int
    switcher: int
    old: Array
    new: Array

    def pairs(self) -> list[Array]:
        """The pairs of agents behind each curve, as two rows."""

        def between(left: Any, right: Array) -> Array:
            return np.array(np.meshgrid(left, right)).reshape(2, -1)

        def within(agents: Array) -> Array:
            return np.asarray(agents[np.array(np.triu_indices(len(agents), 1))])

        _, switcher, old, new = self
        return [
            between(switcher, old),
            between(switcher, new),
            within(old),
            within(new),
            between(old, new),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class SwitchingStudy:
    """Switches and their curves. Tables come as copies, which you may change.

    An offset is where a trailing window ends, in events from the switch: the window at 0 is the
    last that lies wholly before it.
    """

    CURVES: ClassVar[tuple[str, ...]] = CURVES

    null: str
    span: int
    window: int
    step: int
    alpha: float
    offsets: tuple[int, ...]
    _options: dict[str, Any]
    _timeline: Timeline
    _spells: Spells
    _casts: list[Cast]
    _switches: pd.DataFrame
    _rejected: pd.DataFrame
    _curves: pd.DataFrame
    _switch_curves: pd.DataFrame

    @property
    def simulated(self) -> bool:
        return self._timeline.data.simulated

    @property
    def options(self) -> dict[str, Any]:
        """The null's options, as they were given."""
        return dict(self._options)

    @property
    def switches(self) -> pd.DataFrame:
        """The changes of group that pass every filter, numbered in time order."""
        return self._copy(self._switches)

    @property
    def rejected(self) -> pd.DataFrame:
        """The other changes of group; `reason` lists the filters that each fails."""
        return self._copy(self._rejected)

    @property
    def curves(self) -> pd.DataFrame:
        """The median log10 p, with quartiles, of all switches' pairs by offset and curve."""
        return self._copy(self._curves)

    @property
    def switch_curves(self) -> pd.DataFrame:
        """Each switch's own five curves; NaN where a group has no pair to test."""
        return self._copy(self._switch_curves)

    @property
    def band(self) -> pd.DataFrame:
        """A paired t-test at each offset of the switchers' own old-group and new-group curves.

        `difference` is the mean of old minus new. The band is where `equal` holds: the test was
        possible and did not reject at `alpha`. `start` and `stop` are the edges to shade.
        """
        shape = len(self._casts), len(self.offsets), len(CURVES)
        medians = self._switch_curves["log10_p"].to_numpy(dtype=float).reshape(shape)
        differences = pd.DataFrame(medians[..., 0] - medians[..., 1])
        n, mean = differences.count().to_numpy(), differences.mean()
        score = (mean.abs() / differences.sem()).mask((mean == 0) & (n > 1), 0)
        p_value, offsets = 2 * stdtr(n - 1, -score.to_numpy()), np.array(self.offsets)
        columns = {
            "offset": offsets,
            "start": np.maximum(offsets - self.step / 2, offsets[0]),
            "stop": np.minimum(offsets + self.step / 2, offsets[-1]),
            "n_switches": n,
            "difference": mean.to_numpy(),
            "p_value": p_value,
            "equal": p_value > self.alpha,
        }
        return self._copy(pd.DataFrame(columns).iloc[: None if self._casts else 0])

    def window_data(self, switch: int, offset: int) -> Bipartite:
        """The window that ends `offset` events after a switch, numbered as in `switches`.

        The agents are the same at every offset. They gain the attributes `role` (switcher, old,
        new or other) and `group`, as of the window's last event.
        """
        check_choice("switch", switch, range(len(self._casts)))
        if offset not in range(self.window - self.span, self.span + 1):
            raise ValueError(
                f"offset must be a whole number from {self.window - self.span} to {self.span}; "
                f"got {offset!r}."
            )
        event, switcher, old, new = self._casts[int(switch)]
        stop = event + int(offset)
        role = np.full(self._spells.n_known, "other", dtype=object)
        role[switcher], role[old], role[new] = "switcher", "old", "new"
        group = np.array([*self._spells.groups, None], object)[self._spells.groups_at(stop - 1)]
        active = self._timeline.links_per_agent(event - self.span, event + self.span) > 0
        agents = np.flatnonzero(active | (role != "other"))
        data = self._timeline.window(stop - self.window, stop, agents)
        return data.with_attributes({"role": role[agents], "group": group[agents]})

    def network(self, switch: int, offset: int, **options: Any) -> Network:
        """Project `window_data` under the study's null; `options` are those of `project`."""
        ours = self.options if options.get("null", self.null) == self.null else {}
        settings = {"null": self.null, "alpha": self.alpha, **ours, **options}
        return project(self.window_data(switch, offset), **settings)

    def _copy(self, frame: pd.DataFrame) -> pd.DataFrame:
        return mark_simulated(frame.copy(), self.simulated)

    def __repr__(self) -> str:
        n_kept = len(self._switches)
        lines = [
            f"SwitchingStudy{' of simulated data' * self.simulated}: {n_kept:,} "
            f"switch{'es' * (n_kept != 1)} among {n_kept + len(self._rejected):,} changes of group",
            f"Windows of {self.window:,} events in steps of {self.step:,}, within {self.span:,} "
            "events of each switch.",
            f"Null: {self.null}"
            + (f" with {self.options}." if self.options else f"; {NULLS[self.null].assumes}."),
        ]
        if len(self._rejected):
            counts = self._rejected["reason"].str.split(", ").str[0].value_counts()
            lines.append(
                f"Rejected first for: {', '.join(f'{r} {n:,}' for r, n in counts.items())}."
            )
        if not n_kept and self._rejected["reason"].str.fullmatch(_ONLY_SHORT).any():
            lines.append("Some are only too short: see .rejected, and lower span= and window=.")
        if n_kept:
            medians = self._curves["log10_p"].to_numpy().reshape(-1, len(CURVES))
            for curve, name in enumerate(("old", "new")):
                before, after = medians[[0, -1], curve]
                lines.append(f"Median log10 p with the {name} group: {before:.2f} to {after:.2f}.")
        return "\n".join(lines)


def switching_study(
    data: Bipartite,
    spells: SpellTable,
    *,
    null: str = "hypergeometric-binomial",
    span: int = 450,
    window: int = 120,
    step: int = 30,
    max_jaccard: float = 0.5,
    min_distinct: float = 0.5,
    max_turnover: float = 1 / 3,
    max_gap: int | None = None,
    unaffiliated: Any = None,
    aliases: Aliases = None,
    alpha: float = 0.01,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> SwitchingStudy:
    """Find who switched group, and follow their agreement with the old group and the new.

    `spells` is a table or file of agent, group, first and last, by event or date. A switch needs
    `span` events in each group, at most `max_gap` (by default `span`) between the two, and groups
    with a Jaccard index of at most `max_jaccard` and `min_distinct` of each one's members outside
    the other. At most `max_turnover` of all agents may leave within the span, which rules out
    elections. Moves to or from the labels in `unaffiliated` are rejected; `aliases` maps labels
    to the ones they stand for. `options` go to the null, and `alpha` sets the band.

    >>> a, b = ["yes", "no"] * 20, ["no", "yes"] * 20
    >>> data = Bipartite.from_matrix([a, a, a, b, b, b, a[:20] + b[20:]])
    >>> spells = pd.DataFrame({"agent": [0, 1, 2, 3, 4, 5, 6, 6], "group": list("AAABBBAB")})
    >>> spells = spells.assign(first=[0] * 7 + [20], last=[39] * 6 + [19, 39])
    >>> study = switching_study(data, spells, span=20, window=10, step=10)
    >>> study.curves.query("curve == 'switcher-new'")["log10_p"].round(1).tolist()
    [0.0, 0.0, -3.0, -3.0]
    """
    timeline = Timeline(data)
    choose_null(null, data, options)
    max_gap = span if max_gap is None else max_gap
    filters = Filters(span, max_gap, max_jaccard, min_distinct, max_turnover)
    check_count("window", window)
    check_count("step", step)
    if window > span:
        raise ValueError(f"A window of {window} does not fit in a span of {span}: lower window=.")
    check_share("alpha", alpha)
    timeline.check_fits("span", span)
    placed = Spells(spells, timeline, unaffiliated, aliases, max_gap)
    changes = judge_changes(placed, timeline, filters)
    failed = changes[list(REASONS)].to_numpy()
    changes, kept = changes.drop(columns=list(REASONS)), np.asarray(~failed.any(axis=1))
    reasons = np.array([", ".join(np.compress(row, REASONS)) for row in failed[~kept]], dtype=str)
    rejected = changes[~kept].reset_index(drop=True).assign(reason=reasons)

    casts = [_cast(placed, spell, span) for spell in changes.index[kept]]
    switches = changes[kept].reset_index(drop=True).rename_axis("switch")
    switches[["n_old", "n_new"]] = np.array([(len(c.old), len(c.new)) for c in casts], int).reshape(
        -1, 2
    )
    offsets = tuple(range(-((span - window) // step) * step, span + 1, step))
    n_pairs = sum(count_pairs(len(cast.old) + len(cast.new) + 1) for cast in casts)
    check_memory(f"Pooling {n_pairs:,} pairs", 40 * n_pairs, "Study a shorter period at a time.")
    pairs = [cast.pairs() for cast in casts]

    def test_window(task: tuple[int, int]) -> list[Floats]:
        offset, switch = task
        stop, sizes = casts[switch].event + offset, [part.shape[1] for part in pairs[switch]]
        log10_p = timeline.agreement(stop - window, stop, np.hstack(pairs[switch]), null, options)
        return np.split(log10_p, np.cumsum(sizes)[:-1])

    tasks = list(product(offsets, range(len(casts))))
    results = run_tasks(
        test_window, tasks, label="Testing windows", n_jobs=n_jobs, progress=progress
    )
    curves, own = _summarise(results, offsets, switches)
    return SwitchingStudy(
        null, span, window, step, alpha, offsets, options,
        timeline, placed, casts, switches, rejected, curves, own,
    )  # fmt: skip


def _cast(spells: Spells, spell: int, span: int) -> Cast:
    event = int(spells.start[spell + 1])
    old, new = (
        spells.members(g, event - span, event + span) for g in spells.group[spell : spell + 2]
    )
    return Cast(event, int(spells.agent[spell]), old, new)


def _quartiles(log10_p: Floats) -> tuple[float, float, float, int]:
    if not len(log10_p):
        return np.nan, np.nan, np.nan, 0
    ranks = np.arange(len(log10_p))
    median, lower, upper = np.interp(
        np.array([0.5, 0.25, 0.75]) * ranks[-1], ranks, np.sort(log10_p)
    )
    return median, lower, upper, len(log10_p)


def _summarise(
    results: Iterator[list[Floats]], offsets: tuple[int, ...], switches: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pooled and the separate curves, holding the p-values of one offset at a time."""
    offsets = offsets if len(switches) else ()
    own = np.empty((len(switches), len(offsets), len(CURVES), len(_SUMMARY)))
    pooled = np.empty(own.shape[1:])
    for place in range(len(offsets)):
        for curve, parts in enumerate(zip(*islice(results, len(switches)), strict=True)):
            own[:, place, curve] = [_quartiles(part) for part in parts]
            pooled[place, curve] = _quartiles(np.concatenate(parts))
    next(results, None)  # lets the progress bar close

    def frame(values: Floats, **levels: Any) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        table = pd.DataFrame(values.reshape(-1, len(_SUMMARY)), index, _SUMMARY)
        return table.astype({"n_pairs": int}).reset_index()

    separate = frame(own, switch=switches.index, offset=offsets, curve=CURVES)
    separate.insert(1, "agent", switches["agent"].repeat(len(offsets) * len(CURVES)).array)
    n_switches = (own[..., -1] > 0).sum(axis=0).ravel()
    return frame(pooled, offset=offsets, curve=CURVES).assign(n_switches=n_switches), separate
