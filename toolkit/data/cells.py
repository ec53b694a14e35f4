"""Turning what cells hold into type codes or weights."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.absence import absent_labels, absent_mask, check_plainly_types, doubtful
from bilink.data.labels import Array, as_list, check_no_errors, word_key
from bilink.data.settings import Settings

KINDS = ("binary", "weighted", "typed")
MAX_TYPES = 100
CELL_OPTIONS = (
    Option("absent", None, "Values that are no link, such as a code for absence.", "list"),
    Option("codes", None, "Names for the types' codes, as in yes=1-3,no=4-6.", "list"),
    Option("negative", "error", "Clip negative weights to no link?", choices=("error", "clip")),
)
# As Excel writes them in its commonest languages.
_TRUE = ("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda")
_FALSE = ("false", "falsch", "faux", "falso", "onwaar", "fa\u0142sz")
Naming = Callable[[Array], str]  # describes a mask of cells, for a refusal


class Coded(NamedTuple):
    """Cells as the matrix holds them.

    `guessed` lists what was taken as absence, where nobody has said that the rest are choices.
    """

    cells: Array
    kind: str
    types: tuple[Any, ...] = ()
    notes: tuple[str, ...] = ()
    guessed: tuple[Any, ...] | None = None


def _absence_note(values: list[Any], no_link: Array, codes: Array) -> tuple[str, ...]:
    chosen = [at for at in np.flatnonzero(no_link) if word_key(values[at])]
    counts = [
        f"{_tidy_type(values[at])!r} ({n:,})"
        for at in chosen
        if (n := np.count_nonzero(codes == at))
    ]
    return (f"taken as no link: {', '.join(counts)}",) if counts else ()


def _code_book(codes: Any, keys: Collection[str]) -> dict[str, Any]:
    """Each code's name, from {"yes": [1, 2], "no": 3}, {1: "yes", 3: "no"} or "yes=1-2,no=3"."""
    pairs: list[tuple[Any, Any]] = []
    if isinstance(codes, Mapping):
        pairs = [(name, code) for name, some in codes.items() for code in as_list(some)]
        if not any(word_key(code) in keys for _, code in pairs):
            pairs = [(code, name) for name, code in pairs]
    for item in () if pairs else filter(None, ",".join(map(str, as_list(codes))).split(",")):
        name, _, code = (part.strip() for part in item.rpartition("="))
        if not (name or pairs):
            raise Refusal("Put each name before its codes: ", Use("codes", "yes=1,2,no=3"), ".")
        span = word_key(code) not in keys and re.fullmatch(r"(\d{1,3})-(\d{1,3})", code)
        some = range(int(span[1]), int(span[2]) + 1) if span else [code]
        pairs += [(name or pairs[-1][0], one) for one in some]
    book: dict[str, Any] = {}
    for name, code in pairs:
        if book.setdefault(word_key(code), name) != name:
            raise Refusal(Use("codes", python="codes"), f" gives {code!r} two names. Keep one.")
    return book


def _typed(codes: Array, values: list[Any], how: Settings) -> Coded:
    keys = [word_key(value) for value in values]
    book = _code_book(how.codes, keys)
    # A code that is named "absent" is no link, just as that word would be.
    names = [book.get(key, _tidy_type(value)) for key, value in zip(keys, values, strict=True)]
    offered = [*book.values(), *names]
    no_link = absent_mask([*offered, *values], how.absent)[: len(offered)]
    no_link[len(book) :] |= np.isin(keys, list(map(word_key, absent_labels(how.absent, keys))))
    types: dict[str, Any] = {}
    for at in np.flatnonzero(~no_link):  # each type goes by its first spelling
        types.setdefault(word_key(offered[at]), offered[at])
    no_link = no_link[len(book) :]
    notes, kept = _absence_note(names, no_link, codes), np.flatnonzero(~no_link)
    labels, guessed = list(types.values()), None
    if book:
        if unnamed := [names[at] for at in kept if keys[at] not in book]:
            cause = f"The values {listing(unnamed, 8)} have no name. Add them to "
            raise Refusal(cause, Use("codes"), ", or to ", Use("absent"), " if they are no link.")
        recoded = {f"{_tidy_type(values[at])} as {names[at]}" for at in kept}
        notes += ("recoded: " + ", ".join(sorted(recoded)),)
    elif all(isinstance(label, int | float) for label in labels):
        labels.sort()
    if len(labels) > MAX_TYPES:
        raise ValueError(
            f"There are {len(labels):,} different types ({listing(labels, 5)}); the limit "
            f"is {MAX_TYPES}. If these are amounts, read them as weights."
        )
    if how.absent is None:
        guessed = tuple(names[at] for at in np.flatnonzero(no_link) if keys[at])
        check_plainly_types(labels, guessed)
        if doubtful(labels, None):
            notes += (f"taken as choices, none as absence: {listing(labels, 6)}",)
    # The last entry is for the -1 by which pandas codes blanks.
    lookup = np.zeros(len(values) + 1, np.int8)
    lookup[kept] = [labels.index(types[word_key(names[at])]) + 1 for at in kept]
    return Coded(lookup.take(codes), "typed", tuple(labels), notes, guessed)


def _tidy_type(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip() if isinstance(value, str) else value


def _infer_kind(values: list[Any], has_blanks: bool, absent: Any) -> str:
    no_link = absent_mask(values, absent)
    present = pd.Series([word_key(values[at]) for at in np.flatnonzero(~no_link)], dtype=object)
    if present.isin(_TRUE + _FALSE).all():
        present = present.isin(_TRUE).astype(int).astype(str)
    numbers = pd.to_numeric(present, errors="coerce")
    if numbers.hasnans and (numbers.dropna() == 0).all():
        return "typed"
    if not numbers.isin([0, 1]).all():
        shown = ", ".join(present[:6]) + ", ..." * (len(present) > 6)
        raise Refusal(
            f"The cells ({shown}) could be weights or codes of types. Say which: ",
            Use("kind", "weighted"), " or ", Use("kind", "typed"), ".",
        )  # fmt: skip
    if (has_blanks or no_link.any()) and (numbers == 0).any():
        raise Refusal(
            "The cells mix 0, 1 and blanks. If 0 and blank both mean no link, give ",
            Use("kind", "binary"), "; if 0 is a choice (such as no), ", Use("kind", "typed"),
            " and ", Use("absent", []), ".",
        )  # fmt: skip
    return "binary"


def code_cells(codes: Array, values: Any, kind: str | None, how: Settings, name: Naming) -> Coded:
    """Binary or typed cells, from their places among the distinct `values`; -1 is blank."""
    check_no_errors(codes, values, name)
    if kind is None:
        kind = "typed" if how.codes else _infer_kind(values, codes.min(initial=0) < 0, how.absent)
    if kind == "typed":
        return _typed(codes, values, how)
    no_link, keys = absent_mask(values, how.absent), [word_key(value) for value in values]
    linked = np.isin(keys, ["1", *_TRUE])
    if (other := ~(linked | no_link | np.isin(keys, ["0", *_FALSE]))).any():
        found = listing([values[at] for at in np.flatnonzero(other)], 5)
        raise Refusal(
            f"Binary cells must be 0 or 1; found {found}. Read them with ", Use("kind", "weighted"),
            " or ", Use("kind", "typed"), ", then use ", Use("binary", True, "data.binary()"), ".",
        )  # fmt: skip
    notes = _absence_note(values, no_link, codes)
    return Coded(np.append(linked & ~no_link, False)[codes], kind, (), notes)


def code_weights(
    cells: Any, absent: Any, negative: str | None, name: Naming, *advice: str | Use
) -> Coded:
    """Finite, non-negative weights, with 0 for no link.

    `negative` is None where the caller offers no choice about absence or negative values.
    """
    values, notes = pd.Series(cells), list[str]()
    if absent is not None or values.dtype.kind not in "biuf":
        codes, distinct = pd.factorize(values)
        found = pd.Series(distinct.tolist(), dtype=object)
        check_no_errors(codes, distinct, name)
        numbers = pd.to_numeric(found, errors="coerce")
        # Only words and listed numbers can be absence, which spares a look at every amount.
        listed = pd.to_numeric(pd.Series(absent_labels(absent), dtype=object), errors="coerce")
        asked = (numbers.isna() | numbers.isin(listed) | (numbers.index == 0)).to_numpy()
        no_link = np.zeros(len(found), bool)
        no_link[asked] = absent_mask(found[asked].tolist(), absent)
        if (unread := np.append(numbers.isna() & ~no_link, False)[codes]).any():
            words = listing(values[unread].unique(), 5)
            fix = (
                [" List those that mean no link in ", Use("absent"), *advice, "."]
                if negative
                else []
            )
            raise Refusal(f"Weights must be numbers; found {words} in {name(unread)}.", *fix)
        values = pd.Series(np.append(numbers.mask(no_link, 0).to_numpy(dtype=float), 0)[codes])
        notes += _absence_note(found.tolist(), no_link, codes)
    weights = values.to_numpy(dtype=float, na_value=0.0)
    if np.isinf(weights).any():
        raise ValueError(f"Weights must be finite; see {name(np.isinf(weights))}.")
    if (below := weights < 0).any():
        if negative != "clip":
            fix = [" To take them as no link, give ", Use("negative", "clip"), "."] * bool(negative)
            raise Refusal(f"Weights are negative in {name(below)}.", *fix)
        weights = np.maximum(weights, 0)
        notes.append(f"taken as no link: {below.sum():,} negative weights")
    return Coded(weights, "weighted", (), tuple(notes))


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
        raise Refusal("RCA needs amounts, not types. Read the data with ", Use("weight"), ".")
    links = matrix.astype(float).tocoo()
    agent_totals, event_totals = links.sum(axis=1), links.sum(axis=0)
    links.data = links.data / agent_totals[links.row] / (event_totals[links.col] / links.sum())
    return links.tocsr()
