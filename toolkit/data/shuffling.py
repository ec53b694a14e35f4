"""Shuffled data, in which no tie is real."""

import numpy as np

from bilink._checks import check_choice
from bilink.data.bipartite import Bipartite, check_data


def shuffle(data: Bipartite, within: str = "events", seed: int | None = 0) -> Bipartite:
    """Deal the types out anew within each event or each agent, keeping who took part in what.

    Within events, every tally is kept; within agents, every agent's own counts. Whatever a null
    then validates comes from those margins and from attendance, not from agreement.

    >>> data = Bipartite.from_matrix([["yes", "no"], ["no", "no"], ["yes", None]])
    >>> shuffle(data, within="events").n_links
    5
    """
    check_choice("within", within, ("events", "agents"))
    check_data(data)
    if data.kind != "typed":
        raise ValueError(
            f"shuffle deals out the types of links, and these data are {data.kind}. "
            "To draw random data like them, use bilink.fit(data, ...).sample()."
        )
    cells = data.matrix.tocsc() if within == "events" else data.to_sparse()
    line = np.repeat(np.arange(len(cells.indptr) - 1), np.diff(cells.indptr))
    keys = (line << 32) + np.random.default_rng(seed).permutation(cells.nnz)
    cells.data = cells.data[np.argsort(keys)]
    return data.with_matrix(cells)
