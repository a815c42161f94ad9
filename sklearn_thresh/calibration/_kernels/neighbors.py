"""Finding the nearest training rows, and the labels that they propose."""

import numba
import numpy as np

from ..._core.kernels import (
    CSR,
    DOUBLES,
    FLOATS,
    INT_ROWS,
    INTS,
    at,
    compiled,
)
from ..._core.typing import Array

_N_LEVELS = 256


@numba.njit(inline="always")
def _keep_best(values: Array, names: Array, n: int, best: Array, kept: Array) -> None:
    """Copy the highest of the first `n` values and their names. Earlier ones win ties.

    This is `top_positive` for one row, so that no matrix of all rows' values is needed.
    """
    size, last = 0, len(best) - 1
    for each in range(n):
        value, place = values[at(each)], min(size, last)
        if value > best[at(last)]:
            while place > 0 and best[at(place - 1)] < value:
                best[at(place)], kept[at(place)] = (
                    best[at(place - 1)],
                    kept[at(place - 1)],
                )
                place -= 1
            best[at(place)], kept[at(place)] = value, names[at(each)]
            size += 1


@compiled(
    *CSR, *CSR, INT_ROWS, INTS, INTS, INTS, numba.int32[:, ::1], numba.float32[:, ::1]
)
def search_clusters(
    query_indptr: Array,
    query_labels: Array,
    query_values: Array,
    indptr: Array,
    columns: Array,
    values: Array,
    probes: Array,
    bounds: Array,
    query_groups: Array,
    groups: Array,
    rows: Array,
    cosines: Array,
) -> None:
    """Fill in each query's two lists of nearest rows; unused places keep a cosine of 0.

    The index has a row for each label, and two columns for each training row. Only the
    clusters in `probes` are searched, and rows of the query's own group are passed
    over.
    """
    sums = np.zeros(2 * bounds[-1], np.float32)
    found, names = (
        np.empty(bounds[-1] + 1, np.float32),
        np.empty(bounds[-1] + 1, np.int32),
    )
    counts = np.empty(_N_LEVELS + 2, np.int32)
    for query in range(len(probes)):
        for entry in range(query_indptr[query], query_indptr[query + 1]):
            label, factor = query_labels[entry], query_values[entry]
            term, end = np.int64(indptr[label]), np.int64(indptr[label + 1])
            for cluster in probes[query]:
                start, stop = 2 * bounds[cluster], 2 * bounds[cluster + 1]
                # Clusters ascend, so bisect on from where the last one ended.
                span = end - term
                while span > 0:
                    half = span >> 1
                    term += (columns[at(term + half)] < start) * (span - half)
                    span = half
                while term < end and columns[at(term)] < stop:
                    sums[at(columns[at(term)])] += factor * values[at(term)]
                    term += 1
        for side in range(2):
            counts[:] = 0
            n_found = 0
            for cluster in probes[query]:
                for row in range(bounds[cluster], bounds[cluster + 1]):
                    value = sums[at(2 * row + side)]
                    sums[at(2 * row + side)] = 0
                    found[at(n_found)], names[at(n_found)] = value, row
                    is_own = len(groups) > 0 and groups[at(row)] == query_groups[query]
                    n_found += (value > 0) & (not is_own)
            # A histogram rules out most of them before they are put in order.
            for each in range(n_found):
                counts[at(min(found[at(each)], 1) * _N_LEVELS)] += 1
            level, n_above = _N_LEVELS + 1, 0
            while level > 0 and n_above < rows.shape[1]:
                level -= 1
                n_above += counts[level]
            floor, n_above = np.float32(level / _N_LEVELS), 0
            for each in range(n_found):
                if found[at(each)] >= floor:
                    found[at(n_above)], names[at(n_above)] = (
                        found[at(each)],
                        names[at(each)],
                    )
                    n_above += 1
            _keep_best(
                found, names, n_above, cosines[2 * query + side], rows[2 * query + side]
            )


@compiled(
    *CSR,
    *CSR,
    INTS,
    INTS,
    DOUBLES,
    FLOATS,
    numba.float64,
    numba.int64,
    *[numba.int32[::1]] * 3,
)
def propose_labels(
    vote_indptr: Array,
    neighbors: Array,
    votes: Array,
    y_indptr: Array,
    y_labels: Array,
    y_values: Array,
    cell_indptr: Array,
    cell_labels: Array,
    cell_values: Array,
    factors: Array,
    floor: float,
    most: int,
    indptr: Array,
    labels: Array,
    sources: Array,
) -> None:
    """Fill in each row's cells, merged with the `most` others that have most votes.

    Votes must exceed `floor`, and count times the label's factor. The source of an old
    cell is its position, and that of a new one is the position of the row's lowest.
    """
    support = np.zeros(len(factors), np.float32)
    found, names = np.empty(len(factors), np.float32), np.empty(len(factors), np.int32)
    size = 0
    for row in range(len(indptr) - 1):
        first, last = vote_indptr[row], vote_indptr[row + 1]
        for entry in range(first, last):
            for term in range(
                y_indptr[neighbors[entry]], y_indptr[neighbors[entry] + 1]
            ):
                support[at(y_labels[at(term)])] += votes[entry] * y_values[at(term)]
        lowest = cell_indptr[row]
        for cell in range(cell_indptr[row], cell_indptr[row + 1]):
            support[cell_labels[cell]] = 0
            labels[size], sources[size] = cell_labels[cell], cell
            lowest = cell if cell_values[cell] < cell_values[lowest] else lowest
            size += 1
        # The second pass meets each label again, and clears the way for the next row.
        n_found = 0
        for entry in range(first, last):
            for term in range(
                y_indptr[neighbors[entry]], y_indptr[neighbors[entry] + 1]
            ):
                label = at(y_labels[at(term)])
                if support[label] > floor:
                    found[n_found], names[n_found] = (
                        support[label] * factors[label],
                        label,
                    )
                    n_found += 1
                support[label] = 0
        best, proposed = np.zeros(most, np.float32), np.empty(most, np.int32)
        _keep_best(found, names, n_found, best, proposed)
        for each in range(min(n_found, most)):
            place = size
            while place > indptr[row] and labels[place - 1] > proposed[each]:
                labels[place], sources[place] = labels[place - 1], sources[place - 1]
                place -= 1
            labels[place], sources[place] = proposed[each], lowest
            size += 1
        indptr[row + 1] = size
