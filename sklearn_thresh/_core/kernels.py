"""Compiling with Numba. Only modules that are themselves imported late may use it."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

# One signature each, so that nothing is compiled twice. Read-only takes either kind.
INTS, FLOATS, DOUBLES, INT_ROWS = (
    numba.types.Array(kind, ndim, "C", readonly=True)
    for kind, ndim in (
        (numba.int32, 1),
        (numba.float32, 1),
        (numba.float64, 1),
        (numba.int32, 2),
    )
)
CSR = INTS, INTS, FLOATS
# An unsigned index spares the test for a negative one.
at = np.uint32


def compiled(*arguments: Any) -> Callable[[Callable], Callable]:
    options: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}

    def compile_(function: Callable) -> Callable:
        try:
            return numba.njit(arguments, cache=True, **options)(function)
        except (RuntimeError, OSError):  # There is no folder, or no room, to write to.
            return numba.njit(arguments, **options)(function)

    return compile_
