"""What was tested, in words."""

from importlib.metadata import version

import numpy as np

from bilink._words import counted
from bilink.projection.corrections import CORRECTIONS
from bilink.projection.family import Family
from bilink.projection.nulls import NULLS


def describe_data(family: Family) -> str:
    n_agents, n_events = family.data.shape
    simulated = "simulated " * family.data.simulated
    n_idle = np.count_nonzero(np.diff(family.data.matrix.indptr) == 0)
    idle = f" ({n_idle:,} of them in no event)" * bool(n_idle)
    events = counted(n_events, "event")
    return f"{simulated}data on {n_agents:,} agents{idle} and {events}"


def assumption(family: Family) -> str:
    """What the null assumes, with the options that change it."""
    return NULLS[family.null].assumption(family.settings)


def describe_family(family: Family) -> str:
    return "\n".join(
        [
            f"From {describe_data(family)}.",
            f"The {family.null} null assumes that {assumption(family)}.",
            *family.notes,
        ]
    )


def methods_paragraph(family: Family, alpha: float, correction: str, outcome: str) -> str:
    """The paragraph, and below it the references that it cites."""
    null = NULLS[family.null]
    paragraph = " ".join(
        [
            f"We projected {describe_data(family)} onto the agents",
            f"with bilink {version('bilink')}.",
            f"Each pair was tested for {_alternatives(family)}, using {null.method}.",
            f"This null assumes that {assumption(family)}.",
            *null.sentences(family.data, family.settings),
            f"Of {counted(family.n_tests, 'test')}, we kept those significant "
            f"at alpha = {alpha:g} with {CORRECTIONS[correction]}, which gave {outcome}.",
        ]
    )
    cited = [reference for reference in null.citations if reference.split(",")[0] in paragraph]
    return "\n\n".join([paragraph, *cited])


def _alternatives(family: Family) -> str:
    types, negative = family.data.types, family.signs.get(-1)
    shared = f"links of the same type ({', '.join(map(str, types))})" if types else "shared events"
    text = f"an excess of {shared}"
    if negative is None:
        return text
    if negative.lower:
        return f"{text} (a positive link) and for a lack of them (a negative link)"
    opposed = "; ".join(
        f"{types[a]} against {types[b]}" for a, b in np.argwhere(np.triu(negative.relation))
    )
    return f"{text}, a positive link, and of opposed links ({opposed}), a negative link"
