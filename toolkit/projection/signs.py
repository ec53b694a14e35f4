"""What counts towards a positive link and a negative one."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data import Bipartite
from bilink.data.absence import check_sides
from bilink.projection.counts import Relation

Opposing = Sequence[Sequence[Hashable]] | str | None
NAME_THE_TYPES = (
    "If a column holds the types, such as votes, read it with ",
    Use("type"),
    ".",
)


class Sign(NamedTuple):
    """Count the events whose two types are in `relation`; test for many, or for few if `lower`."""

    relation: Relation
    lower: bool = False


Signs = dict[int, Sign]


def read_signs(data: Bipartite, opposing: Opposing, signed: bool) -> Signs:
    same = np.eye(max(len(data.types), 1), dtype=bool)
    signs = {1: Sign(same)}
    if data.kind != "typed":
        if opposing is not None:
            raise Refusal(
                *(Use("opposing"), " needs typed data, and these links have no types. Use "),
                *(Use("signed", True), " to also test for too little overlap. ", *NAME_THE_TYPES),
            )
        if signed:
            signs[-1] = Sign(same, lower=True)
    elif signed:
        raise Refusal(
            *(Use("signed", True), " is for data without types. Name the opposed types with "),
            *(Use("opposing"), ", or use ", Use("opposing", "any")),
            f". The types are {listing(data.types)}.",
        )
    elif opposing is not None:
        opposed = (
            ~same if isinstance(opposing, str) and opposing == "any" else _opposed(data, opposing)
        )
        if opposed.any():
            signs[-1] = Sign(opposed)
    type_notes(data, signs, opposing)
    return signs


def type_notes(data: Bipartite, signs: Signs, opposing: Opposing) -> list[str]:
    """What a reader must know of the types that count; those that may mean absence are refused."""
    sided = np.flatnonzero(signs[-1].relation.any(axis=0)).tolist() if -1 in signs else None
    return check_sides(data, [] if isinstance(opposing, str) else sided)


def _opposed(data: Bipartite, opposing: Sequence[Sequence[Hashable]] | str) -> Relation:
    opposed = np.zeros((len(data.types),) * 2, dtype=bool)
    for pair in opposing:
        if np.shape(np.asarray(pair, dtype=object)) != (2,):
            raise ValueError(
                "opposing must be 'any' or a list of pairs of types, such as [('yes', 'no')]; "
                f"got {opposing!r}."
            )
        a, b = (data.type_code(label) - 1 for label in pair)
        if a == b:
            raise ValueError(f"A type cannot oppose itself; got {tuple(pair)!r}.")
        opposed[a, b] = opposed[b, a] = True
    return opposed
