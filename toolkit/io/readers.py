"""Reading a file in one call."""

from typing import Any

import pandas as pd

from bilink.data.bipartite import Bipartite
from bilink.data.settings import takes
from bilink.data.spells import Votes
from bilink.io.files import FORMAT_OPTIONS, File
from bilink.io.source import LAYOUTS, READING_OPTIONS, Source


@takes(READING_OPTIONS.values())
def read(path: Any, agent: Any = None, event: Any = None, **options: Any) -> Bipartite:
    """Read a table with a row per link, or a file whose format says which layer is which.

    Parameters
    ----------
    path : path, pattern or list of paths
        CSV, TSV, Excel, Parquet, Feather, Stata, Pajek, KONECT or Matrix Market.
    agent, event : str, int or list
        The columns of ids, by name or place.
    **options

    Returns
    -------
    Bipartite

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path((folder := tempfile.TemporaryDirectory()).name, "votes.csv")
    >>> _ = file.write_text("member,bill,vote\\nAnn,1,Yes\\nBo,1,yes\\nAnn,2,no\\nBo,2,absent\\n")
    >>> read(file, agent="member", event="bill", type="vote").types
    ('Yes', 'no')
    """
    return Source(path, agent=agent, event=event, **{"matrix": False} | options).load()


@takes([READING_OPTIONS[name] for name in LAYOUTS["matrix"] if name != "matrix"])
def read_matrix(
    path: Any, kind: str | None = None, absent: Any = None, **options: Any
) -> Bipartite:
    """Read a wide table, with agents as rows and labels in its first row and column.

    Parameters
    ----------
    path : path, pattern or list of paths
    kind, absent : optional
        As for `Bipartite.from_matrix`.
    **options

    Returns
    -------
    Bipartite

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path((folder := tempfile.TemporaryDirectory()).name, "web.csv")
    >>> _ = file.write_text(",bee,fly\\nrose,3,0\\nsage,1,2\\n")
    >>> read_matrix(file, kind="weighted").n_links
    3
    """
    return Source(path, matrix=True, kind=kind, absent=absent, **options).load()


@takes([READING_OPTIONS["where"], READING_OPTIONS["totals"], *FORMAT_OPTIONS])
def read_table(path: Any, columns: Any = None, *, text: Any = None, **options: Any) -> pd.DataFrame:
    """Read any table as the other readers do, without titles, empty rows and notes.

    Parameters
    ----------
    path : path, pattern or list of paths
    columns : str or list, optional
        The columns to keep, in your spelling of their names.
    text : str or list, optional
        Columns of ids. Elsewhere numbers become numbers, except codes such as 007; NA stays text.
    **options

    Returns
    -------
    DataFrame
        Indexed by the file's row numbers. `attrs["notes"]` says what was left out.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path((folder := tempfile.TemporaryDirectory()).name, "members.csv")
    >>> _ = file.write_text("Members, 2024\\n\\nid;country;share\\n007;NA;0,5\\n")
    >>> read_table(file).to_dict("records")
    [{'id': '007', 'country': 'NA', 'share': 0.5}]
    """
    return Source(path, **options).table(columns, text)


@takes([READING_OPTIONS[name] for name in LAYOUTS["voteview"] if name != "voteview"])
def read_voteview(
    votes: Any, members: File | None = None, rollcalls: File | None = None, **options: Any
) -> Votes:
    """Read ballots and party spells from Voteview's CSV files, or from an .ord file.

    Yea is "yes", nay is "no" and present is "abstain"; not voting is no link. The President is
    left out. A member who changes party gets a second id; here both are one agent, under the first.

    Parameters
    ----------
    votes : path, pattern or list of paths
    members, rollcalls : path, optional
        Beside S107_votes.csv, S107_members.csv and S107_rollcalls.csv are found unless named.
    **options

    Returns
    -------
    Votes

    Examples
    --------
    >>> import pathlib, tempfile
    >>> file = pathlib.Path((folder := tempfile.TemporaryDirectory()).name, "sen.ord")
    >>> _ = file.write_text("  110001 6 0VERMONT 20001SMITH      16")
    >>> read_voteview(file).spells.values.tolist()
    [[10001, 'Republican', 1, 2]]
    """
    data = Source(votes, voteview=True, members=members, rollcalls=rollcalls, **options).load()
    return Votes(data, data.spells())
