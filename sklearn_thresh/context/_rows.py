"""Arithmetic within the rows of a CSR array, whose indices need not be sorted."""

import numpy as np
import scipy.sparse as sp

from .._core.ordering import segment_ranks
from .._core.sparse import segment_reduce, spread
from .._core.typing import Array

_LOOKUP_CELLS = 2**17


def row_sums(values: Array, indptr: Array) -> Array:
    return segment_reduce(np.add, values, indptr)


def row_maxima(values: Array, indptr: Array) -> Array:
    return segment_reduce(np.maximum, values, indptr)


def below_best(values: Array, indptr: Array) -> Array:
    """Return each value minus the highest in its row."""
    return values - spread(row_maxima(values, indptr), indptr)


def unit_rows(values: Array, indptr: Array) -> Array:
    """Scale positive values to rows of length 1."""
    return values / spread(np.sqrt(row_sums(values**2, indptr)), indptr)


def product_terms(
    indices: Array, indptr: Array, table: sp.csr_array, cells: sp.csr_array
) -> tuple[Array, Array, Array]:
    """List the terms of a sparse product that fall on the entries of `cells`.

    The left factor has the given `indices` and `indptr`, and the right is `table`. For
    each term this returns its entry in the left factor, in `table` and in `cells`.
    Several sums can then share one pass, and the rest of the product is never formed.
    """
    n_rows, n_columns = cells.shape
    step = min(max(_LOOKUP_CELLS // n_columns, 1), n_rows)
    origins = np.arange(n_rows, dtype=np.int32) % step * n_columns
    places = spread(origins, cells.indptr) + cells.indices
    left_origins, starts = spread(origins, indptr), table.indptr[indices]
    lengths = table.indptr[indices + 1] - starts
    # For a few rows at a time, a dense table says which entry each cell is, from 1.
    numbers = np.zeros(step * n_columns, dtype=np.int32)
    found = []
    for first in range(0, n_rows, step):
        last = min(first + step, n_rows)
        low, high = cells.indptr[first], cells.indptr[last]
        numbers[places[low:high]] = np.arange(low + 1, high + 1)
        left = slice(indptr[first], indptr[last])
        sizes = lengths[left]
        right = np.repeat(starts[left] - sizes.cumsum() + sizes, sizes)
        right += np.arange(len(right))
        cell = numbers.take(
            left_origins[left].repeat(sizes) + table.indices.take(right)
        )
        kept = np.flatnonzero(cell > 0)
        source = np.arange(left.start, left.stop, dtype=np.int32).repeat(sizes)
        found.append((source.take(kept), right.take(kept), cell.take(kept) - 1))
        numbers[places[low:high]] = 0
    sources, rights, targets = map(np.concatenate, zip(*found, strict=True))
    return sources.astype(np.intp), rights, targets.astype(np.intp)


def top_entries(values: Array, indptr: Array, k: int) -> tuple[Array, Array]:
    """Return the positions of each row's `k` highest values, and their `indptr`."""
    kept = np.flatnonzero(segment_ranks(values, indptr) < k)
    return kept, kept.searchsorted(indptr)
