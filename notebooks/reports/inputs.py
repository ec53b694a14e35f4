"""A case study's parameters as the toolkit takes them, whether or not a runner checked them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bilink import Bipartite
from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.labels import as_list, find_column, locate, matching_columns
from bilink.io import Source
from bilink.io.writing import defuse_formulas
from bilink.notebooks.parameters import Date, Files, Names, Text, as_names, options_set
from bilink.notebooks.reports.results import SUMMARY, read_summary, results_folder
from bilink.notebooks.reports.wording import join, period
from bilink.projection.nulls import NULL_OPTIONS, NULLS

_UNDATED = "A period needs dated events: name the column of dates with ", Use("time"), "."


def flag(value: object) -> bool:
    """True or false, also from the text that plain papermill passes on.

    >>> flag("false"), flag("Yes"), flag(None)
    (False, True, False)
    """
    return bool(Option("a flag", False, "", "flag").read(value))


def count_or_text(value: object) -> Any:
    """A whole number from its digits, and any other value as it is.

    >>> count_or_text("50"), count_or_text("week")
    (50, 'week')
    """
    return Option("", None, "", "count or text").read(value)


def opposed(opposing: Names, data: Bipartite) -> Any:
    """The `opposing` of `bilink.project`, from a flat list.

    >>> votes = Bipartite.from_matrix([["yes", "no"]])
    >>> opposed("yes,no", votes), opposed("any", votes)
    ([('yes', 'no')], 'any')
    """
    names = as_names(opposing)
    if names in ([], ["any"]):
        return names[0] if names else None
    if len(names) % 2:
        example = Use("opposing", "yes,no")
        raise Refusal("Opposed types come in pairs, as in ", example, f"; got {listing(names)}.")
    for name in names if data.types else []:
        try:
            data.type_code(name)
        except ValueError as error:
            example = Use("opposing", data.types[:2] if data.types[1:] else [])
            raise Refusal(f"{error} Say which are opposed, as in ", example, ".") from None
    return list(zip(names[::2], names[1::2], strict=True))


def null_options(null: Text, variables: dict[str, Any]) -> dict[str, Any]:
    """The nulls' options that are set. The report's seed counts only if this null takes one."""
    own = NULLS[null].options if null and null in NULLS else None
    options = options_set(NULL_OPTIONS, variables, but=[] if "seed" in (own or ()) else ["seed"])
    for name in options.keys() - own.keys() if own is not None else ():
        takers = listing(key for key in NULLS if name in NULLS[key].options)
        raise Refusal(Use(name), " does not go with ", Use("null", null), f"; it is for {takers}.")
    return options


def attribute(
    data: Bipartite, asked: Text, usual: str = "", computed: Collection[Any] = ()
) -> str | None:
    """The agents' attribute that was asked for, or else the usual one if they have it.

    None if what was asked for is no attribute, but one of the `computed` columns.
    """
    known = data.agent_attributes
    if asked is None or (asked in computed and asked not in known):
        return next(map(str, matching_columns(known.columns, asked or usual)), None)
    return str(find_column(known, asked))


def data_name(file: Files, example: str, where: Text = None) -> str:
    """The data as a page names them: by their files, without the folders.

    >>> data_name("/data/votes.csv", "Simulated votes", "year > 1999")
    'votes.csv, where year > 1999'
    """
    name = join((Path(path).name for path in as_list(file)), most=2) if file else example
    return name + (f", where {where}" if where else "")


def dated(column: str, start: Date, end: Date) -> list[str]:
    """Conditions for a period that includes the whole of both its ends."""
    bounds = {">=": start, "<=": end}
    return [f"{column} {relation} {date}" for relation, date in bounds.items() if date is not None]


def during(source: Source, start: Date, end: Date) -> Source:
    """The source's rows from `start` to `end`."""
    if start is None and end is None:
        return source
    if "time" not in source.options:
        raise Refusal(*_UNDATED)
    conditions = dated(source.options["time"], start, end)
    return source.replace(where=[*as_list(source.options.get("where")), *conditions])


def between(data: Bipartite, start: Date, end: Date) -> Bipartite:
    """The events from `start` to `end`, and the agents that have a link to one."""
    if start is None and end is None:
        return data
    if data.times is None:
        raise Refusal(*_UNDATED)
    # Without its attributes, so that "time" can only mean the events' times.
    bare = Bipartite(data.matrix, data.agents, data.events, data.kind, data.types, times=data.times)
    try:
        events = bare.select(events=" and ".join(dated("time", start, end))).events
    except ValueError as error:
        raise Refusal(*error.args, f" The data are{period(data.times)}.") from None
    return data.take(events=data.events.get_indexer(events)).select(min_events_per_agent=1)


def enough(data: Bipartite, agents: str, events: str, *filters: str) -> Bipartite:
    """The data, unless too little is left of them; `filters` name the parameters to blame."""
    if data.shape[0] > 1 and data.n_links:
        return data
    advice = [part for name in filters for part in (" or ", Use(name))][1:]
    raise Refusal(
        f"Too little is left to compare: {agents}, {data.shape[0]:,}; {events}, {data.shape[1]:,}.",
        *([" Lower ", *advice, "."] if advice else []),
    )


class Earlier(NamedTuple):
    """The network that an earlier report saved, and its summary."""

    edges: pd.DataFrame
    agents: "pd.Series[Any]"
    summary: dict[str, Any]


def read_earlier(page: str, agents: "pd.Index[Any]") -> Earlier:
    """Read the folder of a page, which must be about some of these agents."""
    path = Path(page).expanduser()
    folder = (
        path.parent if path.name == SUMMARY else path if path.is_dir() else results_folder(path)
    )
    if not all((folder / name).is_file() for name in ("edges.csv", "nodes.csv", SUMMARY)):
        raise Refusal(
            *(f"There is no saved network in {folder}. Set ", Use("earlier")),
            " to the page of a report that has one, and keep the page's folder beside it.",
        )
    # In the tables, a label that looks like a formula has an apostrophe before it.
    spelt = defuse_formulas(pd.DataFrame({"agent": agents}))["agent"]
    labels = {text: label for text, label in zip(spelt, agents, strict=True) if text != label}

    def read(name: str, *columns: str) -> pd.DataFrame:
        table = pd.read_csv(folder / name, usecols=list(columns), dtype=str, keep_default_na=False)
        return table.replace(labels)

    then = read("nodes.csv", "agent")["agent"]
    if (locate(agents, then) < 0).all():
        raise ValueError(
            f"The earlier run is about other agents ({listing(then, 3)}) than this one "
            f"({listing(agents, 3)})."
        )
    edges = read("edges.csv", "source", "target", "sign", "log10_p")
    return Earlier(edges, then, read_summary(folder))
