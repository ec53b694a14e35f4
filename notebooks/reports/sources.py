"""Each case study's parameters as a `Source`: its example, and the columns that it expects."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import bilink
from bilink._checks import check_choice
from bilink._options import Refusal, Use
from bilink.io import Source
from bilink.io.source import LAYOUTS, READING_OPTIONS
from bilink.notebooks.parameters import File, Files, Text, options_set

Variables = dict[str, Any]


def _options(variables: Variables, *but: str, **aliases: str) -> dict[str, Any]:
    """The reading options that are set. `aliases` maps a parameter to the option that it sets."""
    named = {new: variables[old] for old, new in aliases.items() if variables.get(old) is not None}
    return options_set(READING_OPTIONS, variables | named, but=[*but, *aliases])


def _example(data: Any, options: dict[str, Any], **own: Any) -> Source:
    """Settings for a file, but no file: running the example with them would mislead."""
    for name in options.keys() - LAYOUTS["data"]:
        raise Refusal(Use(name), " describes a file, so set ", Use("file"), " too.")
    return Source(data, **own | options)


def any_data(variables: Variables) -> Source:
    """A table, a matrix or a network file; or else a simulated market."""
    options = _options(variables, "transpose")
    if variables["file"] is not None:
        return Source(variables["file"], **options)
    sizes = {"n_investors": 400, "n_days": 750, "n_groups": 6, "min_days": 30}
    return _example(bilink.datasets.market(variables["seed"], **sizes).binary(), options)


def weights(variables: Variables) -> Source:
    """A weighted table or matrix; or else simulated exports."""
    options = _options(variables, attributes="agent_attributes")
    if variables["file"] is None:
        columns = {"agent": "country", "event": "product", "weight": "exports", "time": "year"}
        return _example(bilink.datasets.exports(variables["seed"]), options, **columns)
    source = Source(variables["file"], **options)
    if source.layout == "table" and "weight" not in options:
        raise Refusal("A table with a row per cell needs its column of ", Use("weight"), " too.")
    return source if source.layout == "table" else source.replace(kind="weighted")


def trades(variables: Variables) -> Source:
    """Daily volumes or single trades; or else a simulated market."""
    options = _options(variables, "min_days", attributes="agent_attributes")
    if "side" in options or "quantity" in options:
        options = {name: options[name] for name in options if name not in ("bought", "sold")}
    if variables["file"] is not None:
        return Source(variables["file"], **options)
    usual = {name: options.pop(name, None) for name in ("agent", "day", "bought", "sold", "theta")}
    volumes = bilink.datasets.market_volumes(variables["seed"], min_days=7)
    return _example(volumes, options, **usual).wanting(agents=["group"])


def votes_kind(source: Text, file: Files) -> str:
    """What the `politics` report reads: "simulated", "seimas", "voteview" or "table"."""
    if source is None and file is not None:
        is_folder = isinstance(file, str) and Path(file).expanduser().is_dir()
        return (
            "seimas" if is_folder else "voteview" if Source(file).layout == "voteview" else "table"
        )
    kind = source or "simulated"
    check_choice("source", kind, ("simulated", "seimas", "voteview", "table"))
    if kind != "seimas" and (file is None) != (kind == "simulated"):
        raise Refusal(Use("source", kind), " takes no " if file else " needs ", Use("file"), ".")
    return kind


def votes(kind: str, variables: Variables) -> Source:
    """Ballots of the kind that `votes_kind` tells."""
    file, columns = variables["file"], ("agent", "event", "type")
    if kind == "voteview":
        return Source(file, **_options(variables, *columns) | {"voteview": True})
    options = _options(variables, members="agent_attributes", rollcalls="event_attributes")
    if kind == "table" and not options.get("matrix"):
        blocks = variables["within"], variables["per"]
        return Source(file, **options).wanting(["party", "name"], blocks)
    options = {name: value for name, value in options.items() if name not in columns}
    if kind == "table":
        return Source(file, **{"kind": "typed"} | options).wanting(["party", "name"])
    if kind == "seimas":
        return Source(bilink.datasets.seimas(file).data, **options)
    data, spells = bilink.datasets.parliament(variables["seed"])
    return _example(data, options, spells=spells)


def graph(file: File, source: str, target: str, variables: Variables) -> Any:
    """The graph in a graph file or in a table of links; or else the karate club."""
    import networkx as nx

    if file is None:
        return bilink.datasets.karate()
    path = Path(file).expanduser()
    readers = {".graphml": nx.read_graphml, ".gexf": nx.read_gexf, ".gml": nx.read_gml}
    if reader := readers.get(path.suffix.lower()):
        try:
            links = nx.Graph(reader(path))
        except (nx.NetworkXError, ParseError) as error:
            raise ValueError(f"Cannot read the graph in {path.name}: {error}") from None
    else:
        ends = Source(path, **_options(variables)).table([source, target], text=[source, target])
        if ends.isna().any(axis=None):
            raise ValueError(f"Some rows of {path.name} have no {source} or no {target}.")
        links = nx.Graph(ends.astype(str).to_numpy().tolist())
    links.remove_edges_from(list(nx.selfloop_edges(links)))
    return links
