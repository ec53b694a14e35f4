"""Turning what cells hold into type codes or weights."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import check_choice, listing
from bilink.data.labels import Array, as_list, word_key

KINDS = ("binary", "weighted", "typed")
MAX_TYPES = 100

_NUMERAL = re.compile(r"-?\d|$")
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_NOT_TAKING_PART = re.compile(
    r"((un)?excused )?(absent|absence)( .*)?|excused|missing|none|dnv|nv|novote|"
    r"(did ?not|didn.?t|not|non) ?(vote|voted|voting|voter|attend|attending|participate|"
    r"participating|present|seated|in office|(a )?member)|no vote recorded|on leave|"
    r"absente|ausente|assente|abwesend|afwezig|nicht abgegeben|non votant|nedalyvavo|nebalsavo"
)


def _means_no_link(key: str, keys: Sequence[str]) -> bool:
    if key and not key.strip("-.?\N{EN DASH}\N{EM DASH}"):
        return "+" not in keys
    return key in MISSING or bool(_NOT_TAKING_PART.fullmatch(re.sub(r"[\s_-]+", " ", key)))


def absent_mask(values: Sequence[Any], absent: Any) -> Array:
    """Which of the distinct cell values are no link.

    Blanks always are. So are words that plainly mean not taking part, unless `absent` is empty.
    """
    keys = [word_key(value) for value in values]
    named = {word_key(label): label for label in as_list(absent)}
    for key, label in named.items():
        # Among numbers, 0 is the usual mark of no link, and a full table need not have one.
        if key and key not in keys and not (key == "0" and all(map(_NUMERAL.match, keys))):
            raise ValueError(
                f"The absent label {label!r} does not occur. The values are {listing(values)}."
            )
    keep_words = absent is not None and not named
    return np.array(
        [not key or key in named or (not keep_words and _means_no_link(key, keys)) for key in keys],
        dtype=bool,
    )


def code_types(values: Sequence[Any], absent: Any) -> tuple[Array, tuple[Any, ...]]:
    """Give each distinct cell value its code (0 is no link), and list the types.

    The lookup has a last entry of 0, for the -1 by which pandas codes blanks.
    """
    no_link = absent_mask(values, absent)
    keys = [None if out else word_key(value) for value, out in zip(values, no_link, strict=True)]
    types: dict[str, Any] = {}
    for key, value in zip(keys, values, strict=True):
        if key is not None:
            whole = isinstance(value, float) and value.is_integer()
            types.setdefault(key, int(value) if whole else value)
    if absent is None and "0" in types:
        raise ValueError(
            "The type 0 could be a choice (such as no) or mean no link. "
            "Say which: absent=[0] for no link, or absent=[] for a choice."
        )
    if len(types) > MAX_TYPES:
        raise ValueError(
            f"There are {len(types):,} different types ({listing(types.values(), 5)}); the limit "
            f"is {MAX_TYPES}. If these are amounts, read them as weights."
        )
    order = list(types)
    if all(isinstance(label, int | float) for label in types.values()):
        order.sort(key=types.__getitem__)
    lookup = [0 if key is None else order.index(key) + 1 for key in keys]
    labels = (types[key].strip() if isinstance(types[key], str) else types[key] for key in order)
    return np.array([*lookup, 0], dtype=np.int8), tuple(labels)


def to_weights(
    cells: Any, absent: Any, negative: str | None, name: Callable[[Array], str]
) -> Array:
    """Finite, non-negative weights, with 0 for no link; `name` describes a mask of cells.

    `negative` is None where the caller offers no choice about negative values.
    """
    if negative is not None:
        check_choice("negative", negative, ("error", "clip"))
    values = pd.Series(cells)
    if absent is not None or values.dtype.kind not in "biuf":
        codes, distinct = pd.factorize(values)
        found = pd.Series(distinct.tolist(), dtype=object)
        numbers = pd.to_numeric(found.mask(absent_mask(found.tolist(), absent), 0), errors="coerce")
        unread = np.append(numbers.isna(), False)[codes]
        if unread.any():
            raise ValueError(
                f"Weights must be numbers; found {listing(found[numbers.isna()], 5)} in "
                f"{name(unread)}. Correct them, or list those that mean no link in absent=."
            )
        values = pd.Series(np.append(numbers.to_numpy(dtype=float), 0)[codes])
    weights = values.to_numpy(dtype=float, na_value=0.0)
    if np.isinf(weights).any():
        raise ValueError(f"Weights must be finite; see {name(np.isinf(weights))}.")
    if negative != "clip" and (weights < 0).any():
        way_out = ', or pass negative="clip" to count them as no link' if negative else ""
        raise ValueError(f"Weights are negative in {name(weights < 0)}. Correct them{way_out}.")
    return np.asarray(np.maximum(weights, 0))


def _compressed(cells: Array) -> sparse.csr_array:
    """Dense cells as sparse rows, without SciPy's slow detour by coordinates."""
    filled, firsts = np.flatnonzero(cells != 0), np.arange(len(cells) + 1) * cells.shape[1]
    starts = filled.searchsorted(firsts).astype(np.int32)
    columns = (filled - firsts[:-1].repeat(np.diff(starts))).astype(np.int32)
    return sparse.csr_array((cells.take(filled), columns, starts), cells.shape)


def canonical_matrix(cells: Any, kind: str, n_types: int) -> sparse.csr_array:
    """A read-only copy of coded cells, with sorted 32-bit indices and no stored zeros."""
    cells = cells if sparse.issparse(cells) else np.asarray(cells)
    if cells.ndim != 2 or max(*cells.shape, cells.size) >= 2**31 or n_types > MAX_TYPES:
        raise ValueError(f"Expected a matrix with under 2**31 links and at most {MAX_TYPES} types.")
    matrix = sparse.csr_array(cells, copy=True) if sparse.issparse(cells) else _compressed(cells)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    values = matrix.data
    if not (values.min(initial=0) >= 0 and np.isfinite(values.max(initial=0))):
        raise ValueError("Cells must be finite and not negative; see Bipartite.from_matrix.")
    if kind == "typed" and (
        values.max(initial=0) > n_types or (values.dtype.kind == "f" and (values % 1).any())
    ):
        raise ValueError(f"Typed cells must be codes from 0 to {n_types}, the number of types.")
    values = np.ones(len(values), np.int8) if kind == "binary" else values
    matrix.data = values.astype(np.float64 if kind == "weighted" else np.int8, copy=False)
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    for array in matrix.data, matrix.indices, matrix.indptr:
        array.flags.writeable = False
    return matrix


def revealed_advantage(matrix: sparse.csr_array, kind: str) -> sparse.csr_array:
    """Balassa's index for the stored cells, so that empty rows and columns stay zero."""
    if kind == "typed":
        raise ValueError("RCA needs amounts, and these links have types. Read them with weight=.")
    links = matrix.astype(float).tocoo()
    agent_totals, event_totals = links.sum(axis=1), links.sum(axis=0)
    links.data = links.data / agent_totals[links.row] / (event_totals[links.col] / links.sum())
    return links.tocsr()
