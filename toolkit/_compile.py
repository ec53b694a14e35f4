"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_REORDER = {"reassoc", "contract", "nsz"}


def _compiled(function: Function, **options: object) -> Function:
    njit: Any = numba.njit
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return cast(Function, njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the machine code across processes."""
    return _compiled(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """A `kernel` whose sums and products may be reordered, so that they vectorise.

    Call it from Python only. Inside another kernel its last digit would depend on whether the
    code was just compiled or came from the cache, and so differ between the workers of a cluster.
    """
    return _compiled(function, fastmath=_REORDER)


def inlined_kernel(function: Function) -> Function:
    """A `vector_kernel` for use inside a kernel that Python calls, or inside another like itself.

    It is copied into its caller, so there is only one version of it whatever the cache holds.
    """
    return _compiled(function, fastmath=_REORDER, forceinline=True)
