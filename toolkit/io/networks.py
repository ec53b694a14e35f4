"""Formats that say which layer is which: two-mode Pajek, KONECT and Matrix Market."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink.data.bipartite import Bipartite
from bilink.data.matrices import grid_parts
from bilink.data.settings import Settings
from bilink.io.delimited import check_size, read_lines
from bilink.io.files import naming_faults

NETWORK_NAME = re.compile(
    r"(?i).*\.(net|paj|mtx)(\.(gz|bz2|xz))?|out\.(?!(csv|tsv|txt|xlsx|parquet|feather|dta)\b).+"
)
Network = tuple[Any, Any, Any]  # cells, agents and events


def _pajek(file: Path, how: Settings) -> Network:
    """networkx reads only one-mode Pajek files."""
    text = "\n".join(
        line for line in read_lines(file, how.encoding) if line.lstrip()[:1] not in "%"
    )
    text = re.split(r"(?im)^\s*\*(?:partition|vector|permutation|cluster|hierarchy)", text)[0]
    sections = re.findall(r"(?m)^\s*\*(\w+)(.*)\n?((?:(?!\s*\*).*\n?)*)", text)
    sizes: Any = next(
        (heading.split() for name, heading, _ in sections if name.lower() == "vertices"), []
    )
    if len(sizes) != 2 or sum(name.lower() == "network" for name, _, _ in sections) > 1:
        raise ValueError('it is not one two-mode Pajek network, which begins as "*Vertices 32 18"')
    if len(set(re.findall(r"(?m)^\s*\*\w+\s*:\s*(\d+)", text))) > 1:
        raise ValueError("it holds several relations. Save each in a file of its own")
    n, n_agents = map(int, sizes)
    check_size(file, n, 100 * n)
    labels: list[Any] = list(range(1, n + 1))
    links: list[tuple[float, ...]] = []
    for name, _, body in sections:
        for at, line in enumerate(body.splitlines(), 1):
            words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
            if name.lower() == "vertices":
                labels[int(words[0]) - 1] = words[1] if words[1:] else int(words[0])
            elif name.lower() in ("edges", "arcs"):
                weight = words[2] if words[2:] and words[2][-1].isdigit() else 1
                links.append((int(words[0]), int(words[1]), float(weight)))
            elif name.lower() in ("edgeslist", "arcslist"):
                links += [(int(words[0]), int(other), 1) for other in words[1:]]
            elif name.lower() == "matrix":
                links += [
                    (at, n_agents + to, float(w)) for to, w in enumerate(words, 1) if float(w)
                ]
    table = np.array(links).reshape(-1, 3)
    agent, event = np.sort(table[:, :2].astype(int) - 1).T
    if ((agent >= n_agents) | (event < n_agents)).any():
        raise ValueError("a line joins two vertices of one mode")
    cells = sparse.coo_array((table[:, 2], (agent, event - n_agents)), (n_agents, n - n_agents))
    return cells, labels[:n_agents], labels[n_agents:]


def _konect(file: Path, how: Settings) -> Network:
    about = read_lines(file, how.encoding, only_head=True)[0].strip("% ").split()
    if about[:1] != ["bip"]:
        raise ValueError('it is not a two-mode KONECT file, which begins with "% bip"')
    table = np.loadtxt(read_lines(file, how.encoding), comments="%", ndmin=2)
    ids = table[:, :2].astype(int).T
    (agents, agent), (events, event) = (np.unique(end, return_inverse=True) for end in ids)
    weights = table[:, 2] if table.shape[1] > 2 else np.ones(len(table))
    return sparse.coo_array((weights, (agent, event))), agents, events


def _matrix_market(file: Path, how: Settings) -> Network:
    from scipy.io import mminfo, mmread

    n, m, n_links, _, field, _ = mminfo(file)
    if field == "complex":
        raise ValueError("its cells are complex numbers")
    check_size(file, n_links, 60 * n_links + 30 * (n + m))
    return mmread(file), range(1, n + 1), range(1, m + 1)


def read_network(files: list[Path], how: Settings) -> Bipartite:
    """Values other than 1 are weights, unless `kind` says otherwise; repeated links add up."""
    if len(files) > 1:
        raise ValueError("Pajek, KONECT and Matrix Market files are read one at a time.")
    file, readers = files[0], {".mtx": _matrix_market, ".net": _pajek, ".paj": _pajek}
    reader = next(
        (readers[end] for end in map(str.lower, file.suffixes) if end in readers), _konect
    )
    with naming_faults(file):
        try:
            cells, agents, events = reader(file, how)
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            raise OSError(error) from None
    links = sparse.coo_array(cells)
    signs = links.data.min(initial=0) < 0 and np.isin(links.data, (-1, 1)).all()
    untyped = "binary" if np.isin(links.data, (0, 1)).all() else "weighted"
    kind = how.kind or ("typed" if how.codes or signs else untyped)
    if kind == "typed" and links.tocsr().nnz < links.nnz:
        raise ValueError(
            f"{file.name} repeats links, whose types cannot be added up. Keep one each."
        )
    links = links.astype(bool) if kind == "binary" else links
    layers = pd.Index(agents), pd.Index(events)
    return Bipartite(
        **grid_parts(links.tocsr(), None, layers, Settings(**vars(how) | {"kind": kind}))
    )
