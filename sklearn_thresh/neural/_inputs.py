"""From the scores of one or more scorers to a network's input."""

import numpy as np
import scipy.sparse as sp

from .._core.scorers import union
from .._core.scores import Scores
from .._core.sparse import make_csr, with_data
from .._core.typing import Array

# The square of this still fits in float32.
_LARGEST = 1e18


def join_scorers(parts: list[Scores], scalings: tuple[str | None, ...]) -> sp.csr_array:
    """Scale each scorer's scores, and put them side by side in float32."""
    scaled = [part.scaled(s).entries for part, s in zip(parts, scalings, strict=True)]
    joined = scaled[0] if len(scaled) == 1 else sp.hstack(scaled, format="csr")
    return with_data(joined, as_float32(joined.data))


def scored_labels(parts: list[Scores]) -> sp.csr_array:
    """Return a matrix that stores the labels which any scorer scored."""
    return parts[0].entries if len(parts) == 1 else union([p.entries for p in parts])


def take_rows(matrix: sp.csr_array, rows: Array) -> tuple[sp.csr_array, Array]:
    """Return some rows, and where their entries lie in `matrix.data`."""
    starts = matrix.indptr[rows]
    sizes = matrix.indptr[rows + 1] - starts
    indptr = np.concatenate([[0], np.cumsum(sizes)])
    found = np.repeat(starts - indptr[:-1], sizes) + np.arange(indptr[-1])
    taken = make_csr(matrix.data[found], matrix.indices[found], indptr, matrix.shape[1])
    return taken, found


def as_float32(values: Array) -> Array:
    """Narrow values to the networks' type without overflow."""
    return np.clip(values, -_LARGEST, _LARGEST).astype(np.float32, copy=False)


def differ(known: Array | None, given: Array | None) -> bool:
    """Tell whether two sets of columns both have names, and other ones."""
    return known is not None and given is not None and list(known) != list(given)
