"""Coordinate ascent over per-label thresholds, for objectives averaged over rows."""

import numpy as np

from .._core.ordering import grouped_order
from .._core.sparse import segment_blocks, segment_ids, segment_reduce, with_data
from .._core.typing import Array
from ..metrics import Counts, Objective
from .placement import place_between
from .pool import Pool
from .sweep import TOLERANCE


def ascend_by_row(pool: Pool, objective: Objective, start: float) -> Array:
    """Move one label's threshold at a time, from `start`, until none helps."""
    data, entries = pool.data, pool.entries
    weight = np.ones(data.n_samples) if data.weight is None else data.weight
    weight = weight / data.total_weight
    by_row, n_labels = pool.settled_by_row(), data.n_labels
    tp, predicted = by_row[:2]
    selected = entries.data >= data.scores.rounded(start)
    tp += segment_reduce(np.add, selected & pool.hits, entries.indptr)
    predicted += segment_reduce(np.add, selected, entries.indptr)
    n_selected = np.bincount(entries.indices[selected], minlength=n_labels)

    all_rows, all_values, all_hits, indptr = _ranked_columns(pool)
    moved = np.zeros(n_labels, dtype=bool)
    movable = np.flatnonzero((data.positives > 0) & (np.diff(indptr) > 0))
    improved = True
    while improved:
        improved = False
        for label in movable.tolist():
            column, count = slice(indptr[label], indptr[label + 1]), n_selected[label]
            rows, values, hits = all_rows[column], all_values[column], all_hits[column]
            without = by_row.take(rows)
            without.tp[:count] -= hits[:count]
            without.predicted[:count] -= 1
            gains = _gains(without, hits, values, weight[rows], objective)
            best = gains.argmax()
            if gains[best] > gains[count] + TOLERANCE:
                without.tp[:best] += hits[:best]
                without.predicted[:best] += 1
                tp[rows], predicted[rows] = without.tp, without.predicted
                n_selected[label], moved[label], improved = best, True, True

    thresholds = np.full(n_labels, start)
    first, end = indptr[:-1][moved], indptr[1:][moved]
    cut = first + n_selected[moved]
    thresholds[moved] = place_between(
        np.where(cut > first, all_values[cut - 1], np.inf),
        np.where(cut < end, all_values.take(cut, mode="clip"), -np.inf),
        data.scores,
    )
    return thresholds


def _gains(
    without: Counts, hits: Array, values: Array, weight: Array, objective: Objective
) -> Array:
    """Return the gain from selecting a label's top 0, 1, 2, ... entries."""
    added = without.plus(hits, 1)
    gains = np.zeros(len(values) + 1)
    changes = weight * (objective._value(added) - objective._value(without))
    np.cumsum(changes, out=gains[1:])
    gains[1:-1][values[1:] == values[:-1]] = -np.inf
    return gains


def _ranked_columns(pool: Pool) -> tuple[Array, Array, Array, Array]:
    """Return rows, values and hits by label and descending value, and `indptr`."""
    columns = pool.entries.tocsc()
    hits = with_data(pool.entries, pool.hits).tocsc().data
    for _, block, indptr in segment_blocks(columns.indptr):
        order = grouped_order(segment_ids(indptr), columns.data[block])
        for array in columns.indices, columns.data, hits:
            array[block] = array[block][order]
    return columns.indices, columns.data, hits, columns.indptr
