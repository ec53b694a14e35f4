"""Which values mean that an agent took no part. Shared absence must never make a link."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bilink._checks import listing
from bilink._options import Refusal, Use
from bilink.data.labels import MISSING, Array, as_list, word_key

if TYPE_CHECKING:
    from bilink.data.bipartite import Bipartite

Sided = Collection[int] | None  # the types named as opposed; empty if all are opposed alike

# Only words that can mean nothing else. Others are met by `check_sides`, not by listing them.
_NOT_TAKING_PART = re.compile(
    r"((un)?excused )?(absent|absence)( .*)?|excused|on leave|no vote recorded|"
    r"(did ?not|didn.?t|not|non) ?(vot|attend|participat)[a-z]*|not (present|seated|in office)|"
    r"absente|ausente|assente|abwesend|afwezig|nicht abgegeben|nedalyvavo|nebalsavo"
)
_NUMBER = re.compile(r"-?[\d.]+(e[-+]?\d+)?$")
_PLAINLY_A_CHOICE = re.compile(r"abst\w*\.?|present|bs")

_TOO_MANY_TO_MISS_NONE = 500  # links after each agent's first


def _means_no_link(key: str, keys: Sequence[str]) -> bool:
    if not key.strip("-.?\N{EN DASH}\N{EM DASH}"):
        return "+" not in keys
    return key in MISSING or bool(_NOT_TAKING_PART.fullmatch(re.sub(r"[\s_-]+", " ", key)))


def absent_labels(absent: Any, keys: Collection[str] = ()) -> list[Any]:
    """The values listed as no link; "0,9" is two, unless it is one of the `keys`."""
    return [
        part
        for label in as_list(absent)
        for part in (
            label.split(",") if "," in str(label) and word_key(label) not in keys else [label]
        )
    ]


def absent_mask(values: Sequence[Any], absent: Any) -> Array:
    """Which of the distinct cell values are no link.

    Blanks always are. So are words that plainly mean not taking part, unless `absent` is empty.
    """
    keys = [word_key(value) for value in values]
    named = {word_key(label): label for label in absent_labels(absent, keys)}
    for key, label in named.items():
        # A code book may list numbers that a table does not use; an unused word is a slip.
        if key and key not in keys and not (_NUMBER.match(key) and any(map(_NUMBER.match, keys))):
            raise ValueError(
                f"The absent label {label!r} does not occur. The values are {listing(values)}."
            )
    words = absent is None or bool(named)
    no_link = [not key or key in named or (words and _means_no_link(key, keys)) for key in keys]
    return np.array(no_link, dtype=bool)


def check_plainly_types(types: list[Any], gone: Sequence[Any]) -> None:
    """0 is a choice in some tables and a gap in others, and so is NA among codes such as EU."""
    codes = [str(label) for label in types if len(str(label)) == 2 and word_key(label) != "no"]
    doubts: list[Any] = [0] * ("0" in map(word_key, types))
    doubts += ["NA"] * ("NA" in gone and any(map(str.isupper, codes)))
    doubts += ["Na"] * ("Na" in gone and any(map(str.istitle, codes)))
    if doubts:
        raise Refusal(
            f"The type {doubts[0]} could be a choice or mean no link. Say which: ",
            Use("absent", doubts), " for no link, or ", Use("absent", []), " for a choice. ",
            Use("codes"), " also names each choice.",
        )  # fmt: skip


def _is_series(keys: list[str], of_numbers: bool) -> bool:
    """Whether the labels only count the types off, as a1, a2, a3 or A, B, C do."""
    ends = sorted(ord(key[-1]) for key in keys)
    is_run = len({key[:-1] for key in keys}) == 1 and ends[-1] - ends[0] == len(keys) - 1
    return is_run and (of_numbers or not keys[0].isdecimal())


def _sides(types: Sequence[Any], sided: Sided) -> Sided:
    keys = [word_key(label) for label in types]
    implied = not sided and {"yes", "no"} <= set(keys)
    return (keys.index("yes"), keys.index("no")) if implied else sided


def doubtful(types: Sequence[Any], sided: Sided) -> list[Any]:
    """The types among which an unknown word for absence may hide."""
    keys, sided = [word_key(label) for label in types], _sides(types, sided)
    others = [at for at in range(len(keys)) if at not in (sided or ())]
    unknown = [types[at] for at in others if not _PLAINLY_A_CHOICE.fullmatch(keys[at])]
    in_doubt = len(unknown) > (0 if sided else 2) and not _is_series(keys, sided is None)
    return unknown if in_doubt else []


def _nobody_misses(data: "Bipartite") -> bool:
    """Whether agents have a type at nearly every event from their first to their last."""
    starts, events = np.unique(data.matrix.indptr), data.matrix.indices
    seated = np.sum(events[starts[1:] - 1] - events[starts[:-1]] + 1)
    return bool(data.n_links >= max(0.99 * seated, len(starts) + _TOO_MANY_TO_MISS_NONE))


def check_sides(data: "Bipartite", sided: Sided) -> list[str]:
    """Refuse to test a type that may mean absence, or else say what is taken as a choice.

    Where no type has a side, the only sign of such a type is that nothing else marks absence.
    """
    if data._guessed is None or not (unknown := doubtful(data.types, sided)):
        return []
    if (sided := _sides(data.types, sided)) is None and not _nobody_misses(data):
        return [f"Sharing any of {listing(unknown, 6)} counts as agreement, and none as absence."]
    raise Refusal(
        f"{'' if sided else 'One of '}{listing(unknown)} could be a choice, like abstaining, or "
        "mean not taking part; then shared absence would make links. When reading the data, list "
        "all that is no link, as in ",
        Use("absent", [*data._guessed, *(unknown if sided else unknown[-1:])]), ", or give ",
        Use("absent", list(data._guessed)), " if it is a choice.",
    )  # fmt: skip
