"""The same test again, on data in which no tie outlasts a block of events."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bilink._checks import check_count, check_seed
from bilink._tasks import report_progress, track
from bilink._words import counted
from bilink.data import shuffle
from bilink.projection.family import Family
from bilink.projection.nulls import NULLS
from bilink.projection.nulls.peers import chosen_blocks
from bilink.projection.validation import validate


@dataclass(frozen=True, eq=False, repr=False)
class Placebo:
    """How many links a test finds where there is no lasting tie. `Network.placebo` makes one.

    Attributes
    ----------
    links : numpy.ndarray
        The number of links in each run. All of them are false.
    real : int
        The number of links in the real data.
    how : str
        How the records were dealt out.
    simulated : bool

    Examples
    --------
    >>> import bilink
    >>> votes = bilink.datasets.parliament(n_members=30, n_events=600, n_switchers=0).data
    >>> net = bilink.project(votes, "peers-present", opposing=[("yes", "no")])
    >>> placebo = net.placebo(runs=3)
    >>> placebo.links.tolist(), placebo.real == len(net.edges) > 0
    ([0, 0, 0], True)
    """

    links: NDArray[np.int64]
    real: int
    how: str
    simulated: bool

    def __repr__(self) -> str:
        runs, hit = len(self.links), np.count_nonzero(self.links)
        found = f"no link in {counted(runs, 'run')}"
        if hit:
            found = (
                f"false links in {hit:,} of {runs:,} runs ({self.links.mean():,.1f} on average, "
                f"at most {self.links.max():,})"
            )
        data = "simulated data" if self.simulated else "data as they are"
        return f"Placebo: {found}, against {self.real:,} in the {data}.\n{self.how}"


def run_placebo(
    family: Family,
    alpha: float,
    correction: str,
    real: int,
    *,
    runs: int,
    seed: int | None,
    within: Any,
    given: Any,
    n_jobs: int,
    progress: bool,
) -> Placebo:
    check_count("runs", runs)
    check_seed(seed)
    null, data = NULLS[family.null], family.data
    own = null.blocking(family.settings)
    within = own.get("within") if within is None else within
    given = own.get("given") if given is None else given
    blocks = chosen_blocks(data, within, given, family.options.get("opposing"))
    links = []
    seeds = np.random.default_rng(seed).integers(2**63, size=runs)
    for run_seed in track(seeds, runs, "Placebo", progress):
        dealt = shuffle(data, blocks, int(run_seed), given=given)
        again = replace(family, data=dealt, options=family.options | own)
        with report_progress(lambda *_: None):
            build = partial(again.build, n_jobs, False)
            network = validate(again, build, alpha, correction, n_jobs, False)
        links.append(len(network.edges))
    among = "" if given is None else f" of one {given if isinstance(given, str) else 'group'}"
    how = f"Records were dealt out anew among the active agents{among}, in each of {blocks.words}."
    return Placebo(np.array(links, dtype=np.int64), real, how, data.simulated)
