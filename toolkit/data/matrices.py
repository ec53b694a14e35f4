"""From a matrix or a two-mode graph to the parts of a Bipartite."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_memory, listing
from bilink._options import Option, Refusal, Use
from bilink.data.cells import CELL_OPTIONS, KINDS, code_cells, code_weights
from bilink.data.labels import (
    ROW_NUMBERS,
    Array,
    Index,
    as_frame,
    as_list,
    flat_index,
    locate,
    name_rows,
)
from bilink.data.row_labels import ColumnAt, label_columns, place
from bilink.data.settings import Column, Settings
from bilink.data.tables import table_parts
from bilink.data.totals import TOTALS, without_totals

Layers = tuple[Index, Index]
MATRIX_OPTIONS = (
    Option("kind", None, "What the cells are.", choices=KINDS),
    Column("labels", None, "The column of the rows' labels, or none; by default the first."),
    *CELL_OPTIONS,
    TOTALS,
)
ROW_ATTRIBUTES = Column("agent_attributes", None, "Columns that describe the rows.", "list")


def grid_parts(cells: Any, values: Any, layers: Layers, how: Settings) -> dict[str, Any]:
    """A Bipartite's parts from dense or sparse cells, which are places among `values` if given."""
    stored, notes = sparse.issparse(cells), tuple[str, ...]()

    def name(chosen: Array) -> str:
        at = np.flatnonzero(chosen)[:4]
        ends = [end[at] for end in cells.tocoo().coords] if stored else divmod(at, cells.shape[1])
        pairs = zip(layers[0][ends[0]].tolist(), layers[1][ends[1]].tolist(), strict=True)
        return f"the cells {listing(pairs, 3)}"

    flat = cells.data if stored else cells.ravel()
    if values is None and how.kind != "weighted":
        flat, distinct = pd.factorize(flat)
        values = distinct.tolist()
    if not stored:
        cells = amounts = flat.reshape(cells.shape)
        if values is None:
            amounts = np.asarray(pd.to_numeric(flat, errors="coerce"), dtype=float)
            amounts = np.nan_to_num(amounts.reshape(cells.shape), posinf=0)
        kept, notes = without_totals(amounts, layers, how, values)
        if notes:
            cells, layers = cells[np.ix_(*kept)], (layers[0][kept[0]], layers[1][kept[1]])
            flat = cells.ravel()
            if values is not None:  # the totals' own values are no types
                flat, used = pd.factorize(np.where(flat < 0, np.nan, flat))
                values = [values[int(at)] for at in used]
    if values is None:
        rows = "event_attributes" if getattr(how, "transpose", False) else "agent_attributes"
        describing = () if stored else (", and columns that describe the rows in ", Use(rows))
        coded = code_weights(flat, how.absent, how.negative, name, *describing)
    else:
        coded = code_cells(flat, values, how.kind, how, name)
    parts = coded._asdict() | {"agents": layers[0], "events": layers[1]}
    flat, parts["notes"] = parts.pop("cells"), notes + coded.notes
    if stored:
        flat = sparse.csr_array((flat, cells.indices, cells.indptr), cells.shape)
    return parts | {"matrix": flat.reshape(cells.shape)}


def wide_parts(
    names: list[Any],
    column: ColumnAt,
    block: Callable[[Array], tuple[Array, Any, Index]],
    rows: "Index | None",
    described: list[Any],
    how: Settings,
) -> dict[str, Any]:
    """A Bipartite's parts from a table of which some columns label or describe the rows.

    `block` gives the other columns' cells, values and labels. A file has no `rows` of its own.
    """
    extra, ids = list(dict.fromkeys(place(names, name) for name in described)), []
    if how.labels not in (None, "none"):
        ids = [place(names, how.labels)] + [0] * bool(ROW_NUMBERS.fullmatch(str(names[0])))
    elif how.labels is None and (rows is None or (rows.name is None and rows.dtype.kind == "i")):
        free = [at for at in range(len(names)) if at not in extra or (at == 0 and rows is None)]
        ids = label_columns(names, column, free, rows is None)
    more = [at for at in ids[1:] if not ROW_NUMBERS.fullmatch(str(names[at]))]
    notes = [f"taken as attributes: {listing(names[at] for at in more)}"] * bool(more)
    if ids:
        name, labels = names[ids[0]], column(ids[0])
        if (unfit := (labels.isna() | labels.duplicated(keep=False)).to_numpy()).any():
            raise Refusal(
                f"Column {name!r} must give each row of the matrix a label of its own, but it is "
                f"blank or repeated in {name_rows(labels.to_frame(), unfit)}. Mend those rows, "
                "name another column with ", Use("labels"), ", or give ", Use("labels", "none"),
                ". For a table with a row per link, give ", Use("agent"), " and ", Use("event"),
                ".",
            )  # fmt: skip
        if how.labels is None and name != "" and (labels.dtype.kind == "i" or ids[0]):
            notes.append(f"taken as the rows' labels: column {name!r}")
        rows = flat_index(pd.Index(labels, name=name if isinstance(name, str) and name else None))
    if not len(inner := np.delete(np.arange(len(names)), ids + extra)):
        raise Refusal("The table has one column only. If that is wrong, give ", Use("sep"), ".")
    cells, values, columns = block(inner)
    rows = pd.RangeIndex(len(cells)) if rows is None else rows
    parts = grid_parts(cells, values, (rows, columns), how)
    attributes = pd.DataFrame({names[at]: column(at).array for at in extra + more}, rows)
    if len(parts["agents"]) < len(rows):
        attributes = attributes.loc[parts["agents"]]
    return parts | {"agent_attributes": attributes, "notes": (*notes, *parts["notes"])}


def _check_shape(matrix: Any, table: Any, how: Settings) -> None:
    if table.ndim != 2 or 0 in table.shape:
        raise ValueError(
            f"Expected a matrix of agents by events; got a {type(matrix).__name__} of shape "
            f"{table.shape}. For a file, use bilink.read_matrix."
        )
    size = table.size * (32 if how.kind == "weighted" else 18)
    check_memory(f"Coding {table.size:,} cells", size, "Pass a scipy.sparse matrix, or a part.")


def frame_parts(
    frame: pd.DataFrame, rows: "Index | None", described: list[Any], how: Settings
) -> dict[str, Any]:
    def block(at: Array) -> tuple[Array, None, Index]:
        inner = frame if len(at) == frame.shape[1] else frame.iloc[:, at]
        return inner.to_numpy(), None, flat_index(inner.columns)

    _check_shape(frame, frame, how)
    return wide_parts(list(frame), lambda at: frame.iloc[:, at], block, rows, described, how)


def matrix_parts(matrix: Any, how: Settings) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_matrix`."""
    if hasattr(matrix, "columns") or np.ma.isMaskedArray(matrix):
        frame = as_frame(matrix) if hasattr(matrix, "columns") else pd.DataFrame(matrix)
        return frame_parts(frame, flat_index(frame.index), as_list(how.agent_attributes), how)
    if sparse.issparse(matrix):
        table = sparse.csr_array(matrix, copy=True)
        table.sum_duplicates()
    else:
        table = np.asarray(matrix, dtype=object if isinstance(matrix, list | tuple) else None)
    _check_shape(matrix, table, how)
    agents, events = map(pd.RangeIndex, table.shape)
    return grid_parts(table, None, (agents, events), how)


def _graph_layers(graph: Any, agents: Any) -> tuple[Index, Index]:
    if agents is None:
        sides = dict(graph.nodes(data="bipartite"))
        if not set(sides.values()) <= {0, 1}:
            raise ValueError(
                "Say which nodes are the agents: pass agents=, or give every node the attribute "
                "bipartite (0 for agents, 1 for events)."
            )
        agents = [node for node, side in sides.items() if side == 0]
    chosen = dict.fromkeys(agents)
    if unknown := [node for node in chosen if node not in graph]:
        raise ValueError(f"The graph has no nodes {listing(unknown, 5)}.")
    agents = [node for node in graph if node in chosen]
    return flat_index(agents), flat_index([node for node in graph if node not in chosen])


def graph_parts(graph: Any, agents: Any, how: Settings) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_networkx`."""
    if not hasattr(graph, "edges"):
        raise TypeError(f"Expected a networkx graph, got {graph.__class__.__name__}.")
    layers = _graph_layers(graph, agents)
    is_agent, value = set(layers[0]), how.weight if how.type is None else how.type
    links = []
    for one, other, attributes in graph.edges(data=True):
        if (one in is_agent) == (other in is_agent):
            raise ValueError(
                f"The edge {(one, other)} stays within one layer; every edge must join an agent "
                "to an event."
            )
        if value is not None and value not in attributes:
            raise ValueError(
                f"The edge {(one, other)} has no attribute {value!r}; it has {list(attributes)}."
            )
        links.append((*((one, other) if one in is_agent else (other, one)), attributes.get(value)))
    roles = {role: "value" for role in ("type", "weight") if getattr(how, role) is not None}
    roles |= {"agent": "agent", "event": "event", "totals": "keep"}
    frame = pd.DataFrame(links, columns=["agent", "event", "value"])
    parts = table_parts(frame, Settings(**vars(how) | roles))
    # Nodes without edges are in the graph only, so the cells move to the graph's own order.
    cells = parts["matrix"].tocoo()
    rows, columns = locate(layers[0], parts["agents"]), locate(layers[1], parts["events"])
    shape = len(layers[0]), len(layers[1])
    parts["matrix"] = sparse.coo_array((cells.data, (rows[cells.row], columns[cells.col])), shape)
    for layer, nodes in zip(("agent", "event"), layers, strict=True):
        described = pd.DataFrame([graph.nodes[node] for node in nodes], index=nodes)
        parts[f"{layer}s"] = nodes
        parts[f"{layer}_attributes"] = described.drop(columns="bipartite", errors="ignore")
    return parts
