"""Reading long tables and wide matrices from files."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.bipartite import Bipartite
from bilink.data.filters import Where, conditions, filter_rows
from bilink.data.labels import Columns, as_list, find_columns, matching_columns, name_rows, word_key
from bilink.io.files import TOTALS, File, Table, as_categories, as_labels, load

_COMMON_TYPE = re.compile(r".{0,3}|abstain|sell")
_FILE = re.compile(r"\.(csv|tsv|txt|xlsx|parquet|gz|bz2|xz|zip)$", re.IGNORECASE)


def _interpreted(
    table: Table, labels: list[Any], amounts: Any = None, compact: bool = False
) -> pd.DataFrame:
    """The table with the `labels` columns as labels, and numbers wherever else they fill one."""
    frame = table.frame
    if not table.is_text:
        return frame
    ids = [column for name in labels for column in matching_columns(frame.columns, name)]
    weights = [] if amounts is None else matching_columns(frame.columns, amounts)
    columns = []
    for name, column in frame.items():
        if name in ids:
            columns.append(
                as_categories(column) if compact else pd.Series(as_labels(column), frame.index)
            )
        elif name in weights:
            columns.append(pd.Series(table.amounts(column, f"Column {name!r}"), frame.index))
        else:
            columns.append(table.values(column, compact))
    return pd.concat(columns, axis=1).set_axis(frame.columns, axis=1)


def read_table(
    path: File,
    columns: Columns = None,
    *,
    text: Columns = None,
    where: Where = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV (both also compressed), Excel or Parquet file, as people really save them.

    The separator and the header are found; titles, empty rows and notes are left out. Columns
    that hold only numbers become numbers, except codes such as 007 and the `text` columns; NA
    stays text. The index holds the file's row numbers. `columns` keeps only those named, in your
    spelling of their names; `where` filters rows.

    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> file = pathlib.Path(folder.name, "example.csv")
    >>> _ = file.write_text("Members, 2024\\n\\nid;country;share\\n007;NA;0,5\\n")
    >>> read_table(file).to_dict("records")
    [{'id': '007', 'country': 'NA', 'share': 0.5}]
    """
    wanted = [*as_list(columns), *as_list(text), *(c.column for c in conditions(where))]
    table = load(
        path,
        wanted,
        everything=columns is None or callable(where),
        sep=sep,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
    )
    frame = filter_rows(_interpreted(table, as_list(text)), where, dayfirst)
    if columns is None:
        return frame
    return frame[find_columns(frame, columns)].set_axis(as_list(columns), axis=1)


def _is_file(source: Any) -> bool:
    """Whether attributes are given as a file, rather than as a table or a column's name."""
    return isinstance(source, os.PathLike) or (
        isinstance(source, str)
        and (Path(source).expanduser().is_file() or bool(_FILE.search(source)))
    )


def attribute_table(source: Any, ids: Columns = None, **options: Any) -> Any:
    """Attributes as given, or read from the file that they name."""
    return read_table(source, text=ids, **options) if _is_file(source) else source


def read(
    path: File,
    agent: Columns,
    event: Columns,
    *,
    type: Any = None,
    weight: Any = None,
    time: Any = None,
    absent: Any = None,
    where: Where = None,
    agent_attributes: Any = None,
    event_attributes: Any = None,
    duplicates: str = "error",
    negative: str = "error",
    dayfirst: bool | None = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> Bipartite:
    """Read a long table, a row per link, from a CSV, TSV, Excel or Parquet file.

    The options are those of `Bipartite.from_table` and of `read_table`; attributes may also be
    given as files.

    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> file = pathlib.Path(folder.name, "example.csv")
    >>> _ = file.write_text("member,bill,vote\\nAnn,1,Yes\\nBo,1,yes\\nAnn,2,no\\nBo,2,absent\\n")
    >>> read(file, agent="member", event="bill", type="vote")
    Bipartite (typed): 2 agents x 2 events, 3 links (75.0% of cells)
      types: Yes 2, no 1
    """
    options: dict[str, Any] = {"encoding": encoding, "decimal": decimal}
    of_agents = attribute_table(agent_attributes, agent, **options)
    of_events = attribute_table(event_attributes, event, **options)
    labels = [*as_list(agent), *as_list(event), *as_list(type)]
    others = [*as_list(time), *(condition.column for condition in conditions(where))]
    for source in of_agents, of_events:
        if isinstance(source, str | list | tuple):
            others += as_list(source)
    table = load(
        path,
        [*labels, *as_list(weight), *others],
        everything=callable(where),
        amounts=weight,
        sep=sep,
        sheet=sheet,
        **options,
    )
    return Bipartite.from_table(
        _interpreted(table, labels, weight, compact=not callable(where)),
        agent,
        event,
        type=type,
        weight=weight,
        time=time,
        absent=absent,
        where=where,
        agent_attributes=of_agents,
        event_attributes=of_events,
        duplicates=duplicates,
        negative=negative,
        dayfirst=dayfirst,
    )


def _labelled_cells(
    table: Table, kind: str | None, described: list[Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The matrix, and the columns beside it that describe its rows."""
    frame = table.frame
    if table.is_text or (isinstance(frame.index, pd.RangeIndex) and frame.index.name is None):
        ids = as_labels(frame.iloc[:, 0]) if table.is_text else pd.Index(frame.iloc[:, 0])
        if (unfit := ids.isna() | ids.duplicated(keep=False)).any():
            raise ValueError(
                "A matrix's first column must give each row a label of its own, but it is blank or "
                f"repeated in {name_rows(frame, unfit)}. For a table with a row per link, name "
                "its columns with agent= and event= in bilink.read."
            )
        frame = frame.iloc[:, 1:].set_axis(ids.rename(frame.columns[0] or None))
    names = find_columns(frame, described) if described else []
    attributes, frame = frame[names], frame.drop(columns=names)
    if frame.empty:
        raise ValueError(
            "The file has one column only. If that is wrong, name its separator with sep=."
        )
    if not table.is_text:
        return frame, attributes
    if frame.dtypes.iloc[0] == np.dtype(object):
        texts = pd.Series(frame.to_numpy().ravel("F"), dtype=object)
    else:
        texts = pd.concat([column for _, column in frame.items()], ignore_index=True)
    if kind == "weighted":
        values = table.amounts(texts, "The matrix")
    else:
        codes, found = pd.factorize(texts)
        if kind == "typed":
            values = np.asarray(as_categories(pd.Series(found)), dtype=object)[codes]
        else:
            values = table.amounts(found, "The matrix")[codes]
    values = values.reshape(frame.shape, order="F")
    cells = pd.DataFrame(values, frame.index, as_labels(frame.columns), dtype=values.dtype)
    return cells, attributes.apply(table.values) if names else attributes


def _without_totals(data: Bipartite) -> Bipartite:
    """Leave out a row or column that is called a total and is the sum of the others."""
    for _ in range(2):
        sums = data.matrix.sum(axis=0)
        totals = [
            at
            for at, label in enumerate(data.agents.tolist())
            if word_key(label) in (*TOTALS, "all")
            and np.allclose(2 * data.matrix[[at], :].toarray(), sums, rtol=1e-3, atol=0)
        ]
        data = data.take(np.delete(np.arange(data.shape[0]), totals)).T
    return data


def _check_no_description(data: Bipartite, option: str) -> None:
    """Refuse a first or last column, such as a party or remarks, whose values no other has."""
    for at in (0, data.shape[1] - 1) if data.shape[1] > 3 else ():
        inside = data.matrix.indices == at
        own, others = np.unique(data.matrix.data[inside]), np.unique(data.matrix.data[~inside])
        values = [data.types[code - 1] for code in own]
        unanimous = len(own) <= 1 and all(_COMMON_TYPE.fullmatch(word_key(v)) for v in values)
        if len(others) > 1 and not unanimous and not np.isin(own, others).any():
            name = listing([data.events[at]])
            raise ValueError(
                f"Column {name} ({listing(values, 3)}) shares no value with the others, so it "
                f"seems to describe the rows. List such columns in {option}=[{name}]."
            )


def read_matrix(
    path: File,
    kind: str | None = None,
    absent: Any = None,
    *,
    transpose: bool = False,
    time: Any = None,
    where: Where = None,
    agent_attributes: Any = None,
    event_attributes: Any = None,
    negative: str = "error",
    dayfirst: bool | None = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> Bipartite:
    """Read a wide table with labels in its first row and column, and agents as rows.

    With `transpose`, the rows are events. `kind` and `absent` are as in `Bipartite.from_matrix`.
    Attributes are tables, files or, for the rows, names of columns that are not part of the
    matrix. `time` names an event attribute, and `where` filters by attributes of either layer.

    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> file = pathlib.Path(folder.name, "example.csv")
    >>> _ = file.write_text(",bee,fly\\nrose,3,0\\nsage,1,2\\n")
    >>> read_matrix(file, kind="weighted").shape
    (2, 2)
    """
    options: dict[str, Any] = {"encoding": encoding, "decimal": decimal}
    sources = [
        attribute_table(source, **options) for source in (agent_attributes, event_attributes)
    ]
    of_rows = sources[transpose]
    described = as_list(of_rows) if isinstance(of_rows, str | list | tuple) else []
    cells, attributes = _labelled_cells(
        load(path, amounts=..., sep=sep, sheet=sheet, **options), kind, described
    )
    data = Bipartite.from_matrix(cells, kind, absent, negative=negative)
    if data.kind == "typed":
        _check_no_description(data, "event_attributes" if transpose else "agent_attributes")
    elif data.kind == "weighted":
        data = _without_totals(data)
    if described:
        sources[transpose] = attributes
    data = (data.T if transpose else data).with_attributes(*sources, time=time, dayfirst=dayfirst)
    return filter_layers(data, where)


def filter_layers(data: Bipartite, where: Where) -> Bipartite:
    """Apply each condition to the layer that has its column, as label or attribute."""
    if callable(where):
        raise TypeError('Here where= takes conditions such as "party = A", not a function.')
    for condition in conditions(where):
        of_agents = [data.agents.name or "agent", *data.agent_attributes]
        on_agents = matching_columns(of_agents, condition.column)
        data = data.select(agents=condition) if on_agents else data.select(events=condition)
    return data
