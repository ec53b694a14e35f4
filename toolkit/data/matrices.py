"""From a matrix or a two-mode graph to the parts of a Bipartite."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_memory, listing
from bilink._options import Option, Refusal, Use
from bilink.data.attributes import ID_NAME
from bilink.data.cells import CELL_OPTIONS, KINDS, absent_mask, code_cells, code_weights
from bilink.data.labels import Array, Index, as_frame, factorize, find_column, flat_index, locate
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


def holds_ids(column: Any, beside: Any) -> bool:
    """Whether a column at the edge of a matrix is its rows' labels, rather than cells."""
    found, numbers = factorize(column)[1], pd.to_numeric(beside, errors="coerce")
    if len(found) < len(column) or found.dtype.kind not in "iO":
        return False
    if ID_NAME.search(str(column.name)):
        return True
    if found.dtype.kind == "O":
        worded = pd.to_numeric(found.to_series(), errors="coerce").isna().all()
        return bool(worded and (len(found) > 7 or (len(found) > 1 and numbers.notna().all())))
    apart = len(found) > 7 or not found.min() <= 10 * max(numbers.max(), 5)
    if isinstance(column.name, str) and len(found) > 1 and found.is_monotonic_increasing and apart:
        raise Refusal(
            f"Column {column.name!r} ({listing(found, 3)}) could be ids or cells. Say which: ",
            Use("labels", column.name), " or ", Use("labels", "none"), ".",
        )  # fmt: skip
    return False


def _labelled(frame: pd.DataFrame, labels: Any) -> pd.DataFrame:
    """A frame whose index is only row numbers may have its labels in a column."""
    if labels is not None:
        return frame if labels == "none" else frame.set_index(find_column(frame, labels))
    if frame.index.name is None and frame.index.dtype.kind == "i" and frame.shape[1] > 1:
        for at, beside in (0, 1), (-1, -2):
            named = isinstance(frame.columns[at], str)
            if named and holds_ids(frame.iloc[:, at], frame.iloc[:, beside]):
                return frame.set_index(frame.columns[at])
    return frame


def _as_numbers(cells: Array, values: list[Any] | None, how: Settings) -> Any:
    """The cells' numbers, with 0 for no link. The words of typed data are NaN."""
    if values is None:
        amounts = np.asarray(pd.to_numeric(cells.ravel(), errors="coerce"), dtype=float)
        return np.nan_to_num(amounts.reshape(cells.shape), posinf=0)
    numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce")
    return np.append(numbers.mask(absent_mask(values, how.absent), 0), 0).astype(np.float32)[cells]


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
    if not stored and "O" in (layers[0].dtype.kind, layers[1].dtype.kind):
        cells = flat.reshape(cells.shape)
        numbers = _as_numbers(cells, values, how)
        kept, notes = without_totals(numbers, layers, how.totals, coded=values is not None)
        if notes:
            cells, layers = cells[np.ix_(*kept)], (layers[0][kept[0]], layers[1][kept[1]])
            flat = cells.ravel()
            if values is not None:  # the totals' own values are no types
                flat, used = pd.factorize(np.where(flat < 0, np.nan, flat))
                values = [values[int(at)] for at in used]
    if values is None:
        coded = code_weights(flat, how.absent, how.negative, name)
    else:
        coded = code_cells(flat, values, how.kind, how, name)
    parts = coded._asdict() | {"agents": layers[0], "events": layers[1]}
    flat, parts["notes"] = parts.pop("cells"), notes + coded.notes
    if stored:
        flat = sparse.csr_array((flat, cells.indices, cells.indptr), cells.shape)
    return parts | {"matrix": flat.reshape(cells.shape)}


def matrix_parts(matrix: Any, how: Settings) -> dict[str, Any]:
    """The constructor's arguments for `Bipartite.from_matrix`."""
    if hasattr(matrix, "columns"):
        matrix = _labelled(as_frame(matrix), how.labels)
    if sparse.issparse(matrix):
        table = sparse.csr_array(matrix, copy=True)
        table.sum_duplicates()
    elif np.ma.isMaskedArray(matrix):
        table = pd.DataFrame(matrix).to_numpy()
    else:
        table = np.asarray(matrix, dtype=object if isinstance(matrix, list | tuple) else None)
    if table.ndim != 2 or 0 in table.shape:
        raise ValueError(
            f"Expected a matrix of agents by events; got a {type(matrix).__name__} of shape "
            f"{table.shape}. For a file, use bilink.read_matrix."
        )
    size = table.size * (32 if how.kind == "weighted" else 18)
    check_memory(f"Coding {table.size:,} cells", size, "Pass a scipy.sparse matrix, or a part.")
    axes = matrix.axes if isinstance(matrix, pd.DataFrame) else map(pd.RangeIndex, table.shape)
    agents, events = map(flat_index, axes)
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
