"""Every useful cut of every label, with its counts."""

from typing import NamedTuple

import numpy as np

from .._core.sparse import segment_cumsum, segment_ids, spread
from .._core.training import TrainingSet
from .._core.typing import Array
from .ranking import Ranking, rank_entries


class Curves(NamedTuple):
    """For each label: selecting nothing, then cutting at each true row's score.

    `indptr` delimits the labels' points. For the two bounds, see `place_between`.
    """

    lowest_in: Array
    highest_out: Array
    tp: Array
    predicted: Array
    indptr: Array

    def argmax(self, values: Array) -> Array:
        """Return each label's first point with the highest of `values`."""
        starts = self.indptr[:-1]
        highest = spread(np.maximum.reduceat(values, starts), self.indptr)
        winners = np.flatnonzero(values == highest)
        return winners[np.searchsorted(winners, starts)]

    def best_at_prices(self, prices: Array | float) -> Array:
        """Return the points with most hits, when each prediction has a price."""
        each = spread(np.broadcast_to(prices, len(self.indptr) - 1), self.indptr)
        return self.argmax(self.tp - each * self.predicted)


def label_curves(ranking: Ranking) -> Curves:
    """Read the curves off entries that are ranked within labels."""
    values, hits, weights, indptr = ranking
    n_labels = len(indptr) - 1
    true = np.flatnonzero(hits)
    true_indptr = np.searchsorted(true, indptr)
    labels = segment_ids(true_indptr)
    if weights is None:
        tp = np.arange(1.0, len(true) + 1) - true_indptr[labels]
        predicted = true + 1.0 - indptr[labels]
    else:
        tp = segment_cumsum(weights[true], true_indptr)
        predicted = segment_cumsum(weights, indptr)[true]
    lowest_in = values[true]
    highest_out = _values_before_end(values, true + 1, indptr[1:][labels])

    # A tie is selected whole, and its last entry is a true one if any is.
    ends = np.flatnonzero(highest_out < lowest_in)
    starts = np.searchsorted(ends, true_indptr)
    tops = _values_before_end(values, indptr[:-1], indptr[1:])
    return Curves(
        np.insert(lowest_in[ends], starts[:-1], np.inf),
        np.insert(highest_out[ends], starts[:-1], tops),
        np.insert(tp[ends], starts[:-1], 0),
        np.insert(predicted[ends], starts[:-1], 0),
        starts + np.arange(n_labels + 1),
    )


def _values_before_end(values: Array, positions: Array, ends: Array) -> Array:
    if len(values) == 0:
        return np.full(len(positions), -np.inf, dtype=values.dtype)
    return np.where(positions < ends, values.take(positions, mode="clip"), -np.inf)


def dense_label_curves(data: TrainingSet) -> Curves:
    """Find the curves of unweighted dense scores without listing their entries."""
    matrix, signed = data.scores.matrix, data.scores.signed
    labels = data.y.indices
    values = matrix[segment_ids(data.y.indptr), labels]
    if not signed:
        labels, values = labels[values > 0], values[values > 0]
    all_true = np.ones(len(values), dtype=bool)
    curves = label_curves(rank_entries(labels, data.n_labels, values, all_true, None))

    # The true rows alone give the cuts; each sorted column says what they select.
    n_below = np.empty(len(curves.tp), dtype=np.intp)
    bounds = curves.indptr.tolist()
    width = 64
    for first in range(0, data.n_labels, width):
        columns = _transposed(matrix[:, first : first + width])
        columns.sort()
        for label, column in enumerate(columns, first):
            points = slice(bounds[label], bounds[label + 1])
            n_below[points] = below = column.searchsorted(curves.lowest_in[points])
            curves.highest_out[points] = column[below - 1]
    curves.highest_out[n_below == 0] = -np.inf
    if not signed:
        curves.highest_out[curves.highest_out <= 0] = -np.inf
    return curves._replace(predicted=float(data.n_samples) - n_below)


def _transposed(block: Array, tile: int = 256) -> Array:
    """Copy the transpose in tiles, which is several times kinder to the cache."""
    result = np.empty(block.shape[::-1], dtype=block.dtype)
    for start in range(0, len(block), tile):
        result[:, start : start + tile] = block[start : start + tile].copy().T
    return result
