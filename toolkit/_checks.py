"""Refusals that every layer words alike."""

import math
import os
import sys
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from numbers import Integral, Real
from typing import cast

from bilink._options import Refusal, Use

DEFAULT_MEMORY_LIMIT_GB = 2.0
ADDRESSES_FOR_CHARTS = 80e9


class TooLargeError(ValueError):
    """A result or an input would pass a stated limit. The message says what to do instead.

    Examples
    --------
    >>> import bilink, scipy.sparse
    >>> data = bilink.Bipartite.from_matrix(scipy.sparse.eye_array(100_000))
    >>> bilink.pair_tests(data, "hypergeometric")
    Traceback (most recent call last):
    bilink._checks.TooLargeError: The results of 4,999,950,000 tests would take 100 GB; ...
    """


def listing(values: Iterable[object], most: int = 20) -> str:
    """Quote the first few values for a message."""
    shown = [repr(v) if isinstance(v, str) else str(v) for v in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def did_you_mean(value: object, choices: Iterable[object]) -> str:
    """A sentence that names the choice nearest to a misspelt text, or nothing.

    >>> did_you_mean("frnace", ["Italy", "France"])
    " Did you mean 'France'?"
    """
    texts = {text.casefold(): text for text in islice(choices, 50_000) if isinstance(text, str)}
    close = isinstance(value, str) and get_close_matches(value.casefold(), texts, 1, 0.75)
    return f" Did you mean {texts[close[0]]!r}?" if close else ""


def _refusal(name: str, fault: str) -> Refusal:
    return Refusal(Use(name, python=name), f" {fault}")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices, listing them."""
    if value not in list(choices):
        hint = did_you_mean(value, choices)
        raise _refusal(name, f"must be one of {listing(choices)}; got {value!r}.{hint}")


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not (_is_whole(value) and least <= cast(int, value) <= most):
        span = f"from {least:,} up" if most == math.inf else f"from {least:,} to {most:,}"
        raise _refusal(name, f"must be a whole number {span}; got {value!r}.")


def check_seed(seed: object) -> None:
    """Refuse anything but a whole number from 0 up, or None for fresh randomness."""
    if seed is not None and not (_is_whole(seed) and cast(int, seed) >= 0):
        raise _refusal("seed", f"must be a whole number from 0 up, or None; got {seed!r}.")


def check_share(name: str, value: object, ends: bool = False) -> None:
    """Refuse anything but a number between 0 and 1, which themselves pass if `ends`."""
    if not isinstance(value, Real) or not (0 < float(value) < 1 or (ends and value in (0, 1))):
        raise _refusal(name, f"must be a number between 0 and 1; got {value!r}.")


def memory_limit() -> float:
    """The most bytes that one result may take."""
    return 1e9 * float(os.environ.get("BILINK_MEMORY_LIMIT_GB", DEFAULT_MEMORY_LIMIT_GB))


def _gigabytes(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:{',.0f' if n_bytes > 1e11 else '.3g'}} GB"


def check_memory(what: str, n_bytes: float, advice: str) -> None:
    """Refuse, before allocating, something larger than the memory limit."""
    if n_bytes > memory_limit():
        raise TooLargeError(
            f"{what} would take {_gigabytes(n_bytes)}; the limit is "
            f"{_gigabytes(memory_limit())}. {advice} To raise the limit, set the environment "
            "variable BILINK_MEMORY_LIMIT_GB."
        )


def address_space_fault() -> str:
    """Why charts cannot be drawn here, if so: their JavaScript engine would end the process."""
    if sys.platform != "win32":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < ADDRESSES_FOR_CHARTS:
            return (
                f"Drawing charts reserves {_gigabytes(ADDRESSES_FOR_CHARTS)} of addresses (not of "
                f"memory); the limit is {_gigabytes(limit)}. Lift it with `ulimit -v unlimited`."
            )
    return ""
