"""Ranks and products over each row's candidates."""

import numba
import numpy as np

from ..._core.kernels import (
    CSR,
    DOUBLES,
    FLOAT_PAIRS,
    FLOAT_ROWS,
    FLOATS,
    INTS,
    at,
    compiled,
)
from ..._core.typing import Array


@compiled(INTS, DOUBLES, numba.int32[::1])
def rank_in_rows(indptr: Array, values: Array, out: Array) -> None:
    """Count the values that beat each one. In short rows that is faster than a sort."""
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        for entry in range(start, stop):
            value, rank = values[entry], 0
            for other in range(start, entry):
                rank += values[at(other)] >= value
            for other in range(entry + 1, stop):
                rank += values[at(other)] > value
            out[entry] = rank


@compiled(
    INTS,
    INTS,
    FLOAT_ROWS,
    *CSR,
    INTS,
    INTS,
    numba.int64,
    numba.int64,
    numba.float64[:, ::1],
)
def multiply_at_cells(
    left_indptr: Array,
    left_indices: Array,
    left_data: Array,
    indptr: Array,
    indices: Array,
    data: Array,
    cell_indptr: Array,
    cell_indices: Array,
    width: int,
    n_squared: int,
    out: Array,
) -> None:
    """Add to `out` the entries of several sparse products that fall on given cells.

    The left factors share their entries, and have a column each in `left_data` and in
    `out`. The right factor is squared for the last `n_squared` of them.
    """
    # For the row at hand, which cell each column is, counting from 1.
    cells, hits = np.zeros(width, np.int32), np.empty(width + 1, np.int32)
    n_factors = out.shape[1]
    for row in range(len(left_indptr) - 1):
        for cell in range(cell_indptr[row], cell_indptr[row + 1]):
            cells[cell_indices[cell]] = cell + 1
        for entry in range(left_indptr[row], left_indptr[row + 1]):
            # List the terms that fall on cells, with no branch to mispredict.
            inner, n_hits = left_indices[entry], 0
            for term in range(indptr[inner], indptr[inner + 1]):
                hits[at(n_hits)] = term
                n_hits += cells[at(indices[at(term)])] > 0
            for hit in range(n_hits):
                term = hits[at(hit)]
                place, value = at(cells[at(indices[at(term)])] - 1), data[at(term)]
                for each in range(n_factors):
                    right = value if each < n_factors - n_squared else value * value
                    out[place, at(each)] += left_data[at(entry), at(each)] * right
        for cell in range(cell_indptr[row], cell_indptr[row + 1]):
            cells[cell_indices[cell]] = 0


@compiled(INTS, INTS, FLOATS, FLOAT_PAIRS, numba.float32[:, ::1])
def multiply_within_rows(
    indptr: Array, places: Array, values: Array, weights: Array, out: Array
) -> None:
    """Fill in, for each cell, two weighted sums of the values in its row.

    `places` says where each cell's label is in `weights`; with -1 it takes no part.
    """
    known, known_values = (
        np.empty(len(weights), np.uint32),
        np.empty(len(weights), np.float32),
    )
    for row in range(len(indptr) - 1):
        n_known = 0
        for cell in range(indptr[row], indptr[row + 1]):
            if places[cell] >= 0:
                known[n_known], known_values[n_known] = places[cell], values[cell]
                n_known += 1
        for cell in range(indptr[row], indptr[row + 1]):
            if places[cell] >= 0:
                place, first, second = at(places[cell]), np.float32(0), np.float32(0)
                for each in range(n_known):
                    first += known_values[each] * weights[place, known[each], 0]
                    second += known_values[each] * weights[place, known[each], 1]
                out[0, cell], out[1, cell] = first, second
