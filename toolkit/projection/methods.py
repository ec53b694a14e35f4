"""What was tested, in words."""

from importlib.metadata import version

import numpy as np

from bilink.projection.corrections import CORRECTIONS
from bilink.projection.family import Family
from bilink.projection.nulls import NULLS

_COMBINED = {
    "min": "their minimum times their number",
    "mean": "twice their mean",
    "max": "their maximum",
    "raw-min": "their uncorrected minimum, which is not a valid p-value",
    "raw-mean": "their uncorrected mean, which is not a valid p-value",
}


def describe_data(family: Family) -> str:
    n_agents, n_events = family.data.shape
    simulated = "simulated " * family.data.simulated
    n_idle = np.count_nonzero(np.diff(family.data.matrix.indptr) == 0)
    idle = f" ({n_idle:,} of them in no event)" * bool(n_idle)
    events = f"{n_events:,} event{'s' * (n_events != 1)}"
    return f"{simulated}data on {n_agents:,} agents{idle} and {events}"


def assumption(family: Family) -> str:
    """What the null assumes, with the options that change it."""
    settings, text = family.settings, NULLS[family.null].assumes
    if settings.get("preferences") == "population":
        text = text.replace("and type preferences", "and share the population's type preferences")
    if settings.get("presence") == "given":
        text = f"who took part is given, {text}"
    if settings.get("strata", 1) != 1:
        text = text.replace("all events", "events of like degree")
    return text


def describe_family(family: Family) -> str:
    return (
        f"From {describe_data(family)}.\nThe {family.null} null assumes that {assumption(family)}."
    )


def methods_paragraph(family: Family, alpha: float, correction: str, outcome: str) -> str:
    data, settings = family.data, family.settings
    sentences = [
        f"We projected {describe_data(family)} onto the agents with bilink {version('bilink')}.",
        f"Each pair was tested for {_alternatives(family)}, using {NULLS[family.null].method}.",
        f"This null assumes that {assumption(family)}.",
    ]
    if "combine" in settings and len(data.types) > 1:
        sentences.append(f"The types' p-values were combined as {_COMBINED[settings['combine']]}.")
    if (strata := settings.get("strata", 1)) != 1:
        batches = "one for each degree" if strata == "degree" else f"at most {strata}"
        sentences.append(
            f"Events were split by degree into strata ({batches}) that were tested separately, "
            f"and the p-values combined as {_COMBINED['min']}."
        )
    if "draws" in settings:
        sentences.append(f"We made {settings['draws']:,} draws with seed {settings['seed']}.")
    sentences.append(
        f"Of {family.n_tests:,} tests, we kept those significant at alpha = {alpha:g} with "
        f"{CORRECTIONS[correction]}, which gave {outcome}."
    )
    return " ".join(sentences)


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
