"""How voting similarity moves around a change of group (Baltakys 2023, Fig. 5)."""

from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtr

from bilink._checks import check_choice, check_count, check_share
from bilink._options import Use
from bilink._words import counted
from bilink.data import Bipartite
from bilink.data.provenance import mark_simulated
from bilink.projection import NULLS, Network, project
from bilink.projection.nulls import choose_null
from bilink.studies.switching.affiliations import Affiliations, Aliases, SpellTable
from bilink.studies.switching.curves import CURVES, Cast, trace_curves
from bilink.studies.switching.event_study import Case, EventStudy, compare_with_stayers
from bilink.studies.switching.spans import PAPERS_SPAN, Spans, suited_span
from bilink.studies.switching.switches import REASONS, Filters, judge_changes
from bilink.studies.switching.timeline import Timeline

_ONLY_SHORT = r"short \w+(, short \w+)?(, turnover)?"


@dataclass(frozen=True, eq=False, repr=False)
class SwitchingStudy:
    """Switches and their curves, as `switching_study` returns them.

    An offset is where a trailing window ends, counted from the switch: the window at 0 is the last
    that lies wholly before it. Tables come as copies, which you may change.

    Attributes
    ----------
    null : str
    span, window, step : int
        In the `unit`.
    unit : str
        "events", or for periods "days", "months" or "years".
    offsets : tuple of int
    alpha : float
    span_note : str
        How the span was chosen, if it was chosen from the data.
    REASONS : dict
        What each `reason` of `rejected` means.

    Examples
    --------
    >>> import bilink
    >>> len(switching_study(*bilink.datasets.parliament(), step=450).switches)
    14
    """

    CURVES: ClassVar[tuple[str, ...]] = CURVES
    REASONS: ClassVar[dict[str, str]] = REASONS

    null: str
    span: int
    window: int
    step: int
    unit: str
    offsets: tuple[int, ...]
    alpha: float
    span_note: str
    _options: dict[str, Any]
    _spans: Spans
    _spells: Affiliations
    _casts: list[Cast]
    _switches: pd.DataFrame
    _rejected: pd.DataFrame
    _curves: pd.DataFrame
    _switch_curves: pd.DataFrame

    @property
    def simulated(self) -> bool:
        """Whether the data are simulated."""
        return self._spans.timeline.data.simulated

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
    def untested(self) -> pd.DataFrame:
        """The windows that have no curves, since they hold no event or the null did not fit."""
        n_pairs = self._switch_curves.groupby(["switch", "offset"])["n_pairs"].sum()
        wanted = np.repeat([sum(cast.n_pairs) for cast in self._casts], len(self.offsets))
        lost = n_pairs.to_numpy() < wanted
        return self._copy(n_pairs.index[lost].to_frame(index=False))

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

    def event_study(
        self, window: Any = None, *, matches: int = 5, within: Any = None, confidence: float = 0.95
    ) -> EventStudy:
        """Ask whether ties moved before the switch, against matched members who stayed.

        Parameters
        ----------
        window : int or str, optional
            The length of the windows, which do not overlap: a number of the study's `unit`, or a
            period. By default about five fit in the span.
        matches : int, default 5
            How many stayers of the old group each switcher is compared with. They are those whose
            agreement with both groups, before the switch, is nearest to the switcher's.
        within : str, int or array, optional
            The blocks of events that may depend on each other, as for the peers nulls. By default
            they are days or, without dates, a twentieth of the span each.
        confidence : float, default 0.95
            The level of the intervals.

        Returns
        -------
        EventStudy

        Examples
        --------
        >>> import bilink
        >>> found = switching_study(*bilink.datasets.parliament(), step=90).event_study()
        >>> found.effects["start"].unique().tolist()
        [-450, -360, -270, -180, -90, 0, 90, 180, 270, 360]
        """
        spans, spells, cases = self._spans, self._spells, []
        edges = spans.edges(window)
        for (joined, switcher, *_), gap in zip(
            self._casts, self._switches["n_between"], strict=True
        ):
            # The time between leaving one group and joining the other is neither before nor after.
            before = np.array([spans.at(joined - gap, -edge) for edge in edges[::-1].tolist()])
            after = np.array([spans.at(joined, edge) for edge in edges.tolist()])
            groups = spells.at([switcher], [joined - gap - 1, joined])
            old, new = (spells.members(group, before[0], after[-1]) for group in groups)
            cases.append(Case(switcher, old, new, before, after))
        return compare_with_stayers(spans, cases, edges, matches, within, confidence)

    def window_data(self, switch: int, offset: int) -> Bipartite:
        """Cut out the window that ends at an offset from a switch.

        Parameters
        ----------
        switch : int
            The number of a row of `switches`.
        offset : int
            In the study's `unit`.

        Returns
        -------
        Bipartite
            The agents are the same at every offset. They gain the attributes `role` (switcher,
            old, new or other) and `group`, as of the window's last event.

        Examples
        --------
        >>> import bilink
        >>> switching_study(*bilink.datasets.parliament(), step=450).window_data(0, 0).shape
        (141, 120)
        """
        check_choice("switch", switch, range(len(self._casts)))
        if offset not in range(self.window - self.span, self.span + 1):
            raise ValueError(
                f"offset must be a whole number from {self.window - self.span} to {self.span}; "
                f"got {offset!r}."
            )
        event, switcher, old, new = self._casts[int(switch)]
        timeline, at = self._spans.timeline, partial(self._spans.at, event)
        start, stop = at(int(offset) - self.window), at(int(offset))
        role = np.full(self._spells.n_known, "other", dtype=object)
        role[switcher], role[old], role[new] = "switcher", "old", "new"
        labels = np.array([*self._spells.groups, None], object)
        group = labels[self._spells.at(slice(None), stop - 1)]
        active = timeline.links_per_agent(at(-self.span), at(self.span)) > 0
        agents = np.flatnonzero(active | (role != "other"))
        data = timeline.window(start, stop, agents)
        return data.with_attributes({"role": role[agents], "group": group[agents]})

    def network(self, switch: int, offset: int, **options: Any) -> Network:
        """Project `window_data` under the study's null.

        Parameters
        ----------
        switch, offset : int
            As for `window_data`.
        **options
            Those of `project`: `null`, `opposing`, `signed`, `alpha`, `correction`, `n_jobs`,
            `progress`, and the null's own.

        Returns
        -------
        Network

        Examples
        --------
        >>> import bilink
        >>> study = switching_study(*bilink.datasets.parliament(), step=450)
        >>> study.network(0, 0).nodes["role"].value_counts()["switcher"].item()
        1
        """
        ours = self.options if options.get("null", self.null) == self.null else {}
        settings = {"null": self.null, "alpha": self.alpha, **ours, **options}
        return project(self.window_data(switch, offset), **settings)

    def _copy(self, frame: pd.DataFrame) -> pd.DataFrame:
        return mark_simulated(frame.copy(), self.simulated)

    def __repr__(self) -> str:
        n_kept = len(self._switches)
        changes = counted(n_kept + len(self._rejected), "change")
        lines = [
            f"SwitchingStudy{' of simulated data' * self.simulated}: "
            f"{counted(n_kept, 'switch', 'switches')} among {changes} of group",
            f"Windows of {self.window:,} {self.unit} in steps of {self.step:,}, within "
            f"{self.span:,} {self.unit} of each switch. {self.span_note}".strip(),
            f"Null: {self.null}"
            + (f" with {self.options}." if self.options else f"; {NULLS[self.null].assumes}."),
        ]
        if len(self._rejected):
            counts = self._rejected["reason"].str.split(", ").str[0].value_counts()
            lines.append(
                f"Rejected first for: {', '.join(f'{r} {n:,}' for r, n in counts.items())}."
            )
        too_short = self._rejected["reason"].str.fullmatch(_ONLY_SHORT).any()
        if too_short and not n_kept and not self.span_note:
            lines.append(f"Some are only too short: see .rejected, and try {Use('span', 'auto')}.")
        if n_lost := len(self.untested):
            lines.append(
                f"Left out: {n_lost:,} of the windows, with no event or no fit (.untested)."
            )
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
    span: int | str = PAPERS_SPAN,
    window: int | str | None = None,
    step: int | str | None = None,
    max_jaccard: float = 0.5,
    min_distinct: float = 0.5,
    max_turnover: float = 1 / 3,
    max_gap: int | None = None,
    unaffiliated: Any = None,
    aliases: Aliases = None,
    alpha: float = 0.01,
    max_pairs: int | None = 2500,
    n_jobs: int = -1,
    progress: bool = True,
    **options: Any,
) -> SwitchingStudy:
    """Find who switched group, and follow their agreement with the old group and the new.

    Parameters
    ----------
    data : Bipartite
    spells : DataFrame, path or str
        A table of agent, group, first and last, by event or date; or the name of an attribute
        that changes over time.
    null : str, default "hypergeometric-binomial"
        The null of the curves' p-values.
    span : int or str, default 450
        How long a switcher must have been in each group, and how far the study looks either way:
        a number of events, a period such as "1 year", or "auto" to choose from the data.
    window, step : int or str, optional
        The length of the trailing windows and the distance between them, both in events or both
        periods, as `span` is. They default to 120 and 30 events, or to these proportions of a
        span that is chosen, shorter than 120, or a period.
    max_jaccard : float, default 0.5
        The two groups' Jaccard index may be at most this.
    min_distinct : float, default 0.5
        At least this share of each group's members must be outside the other.
    max_turnover : float, default 1/3
        At most this share of all agents may leave within the span, which rules out elections.
    max_gap : int, optional
        The most events between leaving one group and joining the other; by default a span's.
    unaffiliated : label or list, optional
        The labels that mean no group.
    aliases : dict, optional
        From labels to the ones that they stand for.
    alpha : float, default 0.01
        The level of the band.
    max_pairs : int or None, default 2500
        The curves within and between large groups rest on a fixed random sample of this many
        pairs for each switch. None tests them all. The switcher's own pairs are never sampled.
    n_jobs : int, default -1
        The number of threads; -1 is one for each core.
    progress : bool, default True
        Whether long work shows a bar.
    **options
        The null's own, such as `presence` or `within`; `project` lists them.

    Returns
    -------
    SwitchingStudy

    References
    ----------
    Baltakys, Scientific Reports, 2023, Fig. 5.

    Examples
    --------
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
    check_share("alpha", alpha)
    if max_pairs is not None:
        check_count("max_pairs", max_pairs)

    def judged(spans: Spans) -> tuple[Affiliations, pd.DataFrame]:
        gap = spans.n_events if max_gap is None else max_gap
        filters = Filters(spans, gap, max_jaccard, min_distinct, max_turnover)
        placed = Affiliations.of(spells, timeline, unaffiliated, aliases, gap)
        changes = judge_changes(placed, filters)
        failed = changes[list(REASONS)].to_numpy()
        reasons = np.array([", ".join(compress(REASONS, row)) for row in failed], dtype=str)
        return placed, changes.drop(columns=list(REASONS)).assign(reason=reasons)

    note = ""
    if span == "auto":
        span, note = suited_span(timeline, window, lambda s: (judged(s)[1]["reason"] == "").sum())
    spans = Spans.of(timeline, span, window, step, scaled=bool(note))
    placed, changes = judged(spans)
    rejected = changes[changes["reason"] != ""].reset_index(drop=True)
    switches = changes[changes["reason"] == ""].drop(columns="reason")

    casts = [_cast(placed, spell, spans) for spell in switches.index]
    switches = switches.reset_index(drop=True).rename_axis("switch")
    switches[["n_old", "n_new"]] = np.array([c.n_pairs[:2] for c in casts], int).reshape(-1, 2)
    running = {"n_jobs": n_jobs, "progress": progress}
    curves, own = trace_curves(spans, casts, null, options, max_pairs, **running)
    own.insert(1, "agent", switches["agent"].array.take(own["switch"].to_numpy(int)))
    return SwitchingStudy(
        null, spans.span, spans.window, spans.step, spans.unit, spans.offsets, alpha, note,
        options, spans, placed, casts, switches, rejected, curves, own,
    )  # fmt: skip


def _cast(spells: Affiliations, spell: int, spans: Spans) -> Cast:
    event = int(spells.start[spell + 1])
    reach = spans.at(event, -spans.span), spans.at(event, spans.span)
    old, new = (spells.members(group, *reach) for group in spells.group[spell : spell + 2])
    return Cast(event, int(spells.agent[spell]), old, new)
