"""What the studies of votes share: their checks, their blocks and their intervals."""

import math
from typing import Any

from bilink._options import Refusal, Use
from bilink.data.bipartite import Bipartite
from bilink.data.blocks import event_blocks, event_times
from bilink.data.labels import Array

UNDATED_BLOCKS = 20


def check_choices(data: Bipartite, what: str) -> None:
    """Refuse data that say who took part, but not how."""
    if data.kind != "typed":
        cause = f"{what} is judged on choices, such as yes and no, and these data are {data.kind}."
        raise Refusal(cause, " Name the column of choices with ", Use("type"), ".")


def sittings(data: Bipartite, within: Any, n_events: float) -> Array:
    """Each event's block: by default its day or else its run, of which 20 make `n_events`."""
    if within is None:
        times = event_times(data)
        dated = times is not None and times.dtype.kind == "M"
        within = "day" if dated else max(int(n_events / UNDATED_BLOCKS), 1)
    return event_blocks(data, within).codes


def wilson(share: float, inverse_n: float, quantile: float) -> tuple[float, float]:
    """The values s within `quantile` errors of `share`, where the variance is s (1 - s) / n."""
    k = quantile**2 * inverse_n
    reach = math.sqrt(k * share * (1 - share) + k**2 / 4)
    return (share + k / 2 - reach) / (1 + k), (share + k / 2 + reach) / (1 + k)
