"""Arithmetic within the rows of a CSR array, whose indices need not be sorted."""

import numpy as np
import scipy.sparse as sp

from .._core.sparse import segment_reduce, spread, with_data
from .._core.typing import Array

_LOOKUP_CELLS = 2**20


def row_sums(values: Array, indptr: Array) -> Array:
    return segment_reduce(np.add, values, indptr)


def row_maxima(values: Array, indptr: Array) -> Array:
    return segment_reduce(np.maximum, values, indptr)


def below_best(values: Array, indptr: Array) -> Array:
    """Return each value minus the highest in its row."""
    return values - spread(row_maxima(values, indptr), indptr)


def unit_rows(matrix: sp.csr_array, values: Array) -> sp.csr_array:
    """Put positive `values` on the entries of `matrix`, scaled to rows of length 1."""
    lengths = np.sqrt(row_sums(values**2, matrix.indptr))
    return with_data(matrix, values / spread(lengths, matrix.indptr))


def values_at(matrices: list[sp.csr_array], cells: sp.csr_array) -> Array:
    """Look the entries of `cells` up in each matrix; one that is not stored gives 0.

    Products come with unsorted indices, and sorting them would cost more than making
    them. So a small dense table says where each cell's value is to go.
    """
    n_rows, n_columns = cells.shape
    step = min(max(_LOOKUP_CELLS // n_columns, 1), n_rows)
    origins = np.arange(n_rows, dtype=np.int32) % step * n_columns
    slots = np.zeros(step * n_columns, dtype=np.int32)
    found = np.zeros((len(matrices), cells.nnz + 1), dtype=np.float32)
    own, *places = (spread(origins, m.indptr) + m.indices for m in (cells, *matrices))
    for first in range(0, n_rows, step):
        last = min(first + step, n_rows)
        start, stop = cells.indptr[first], cells.indptr[last]
        slots[own[start:stop]] = np.arange(start + 1, stop + 1)
        for matrix, place, values in zip(matrices, places, found, strict=True):
            stored = slice(matrix.indptr[first], matrix.indptr[last])
            values[slots.take(place[stored])] = matrix.data[stored]
        slots[own[start:stop]] = 0
    return found[:, 1:]
