"""Coordinate ascent over per-label thresholds, for objectives averaged over rows."""

from typing import NamedTuple

import numpy as np

from .._core.ordering import grouped_order
from .._core.sparse import (
    row_sums,
    segment_blocks,
    segment_cumsum,
    segment_ids,
    segment_reduce,
    with_data,
)
from .._core.typing import Array
from ..metrics import Counts, Objective
from .placement import place_between
from .pool import Pool
from .sweep import TOLERANCE


def ascend_by_row(pool: Pool, objective: Objective, start: float) -> Array:
    """Move the labels' thresholds, from `start`, until no single move helps.

    Each round finds every label's best move at once. Moves that share rows can spoil
    each other, so the better half is tried where all together do not help.
    """
    data, n_labels = pool.data, pool.data.n_labels
    rows, values, hits, indptr = _ranked_columns(pool)
    labels = segment_ids(indptr)
    places = np.arange(len(labels)) - indptr[labels]
    at_start = np.bincount(labels[values >= data.scores.rounded(start)], None, n_labels)
    can_end = np.append((values[1:] != values[:-1]) | (places[1:] == 0), True)[
        : len(values)
    ]

    # Below a label's last true entry, and those tied with it, nothing can be gained.
    lowest = segment_reduce(np.minimum, np.where(hits, values, np.inf), indptr, np.inf)
    kept = np.flatnonzero((values >= lowest[labels]) | (places < at_start[labels]))
    search = _RowSearch(
        rows[kept],
        labels[kept],
        places[kept],
        hits[kept],
        can_end[kept],
        np.searchsorted(kept, indptr),
        pool.settled_by_row(),
        data.judged_weight / data.total_weight,
        objective,
    )
    sizes = at_start
    counts, value = search.measure(sizes)
    while True:
        best, gains = search.best_moves(sizes, counts)
        movers = np.flatnonzero((gains > TOLERANCE) & (data.positives > 0))
        movers = movers[np.argsort(-gains[movers], kind="stable")]
        while len(movers):
            trial = sizes.copy()
            trial[movers] = best[movers]
            found = search.measure(trial)
            # Labels that move together interact. Accept a fair part of what they
            # promised.
            if found[1] - value > gains[movers].sum() / 4:
                break
            movers = movers[: len(movers) // 2]
        if not len(movers):
            break
        sizes, (counts, value) = trial, found

    thresholds, moved = np.full(n_labels, start), sizes != at_start
    first, end = indptr[:-1][moved], indptr[1:][moved]
    cut = first + sizes[moved]
    thresholds[moved] = place_between(
        np.where(cut > first, values[cut - 1], np.inf),
        np.where(cut < end, values.take(cut, mode="clip"), -np.inf),
        data.scores,
    )
    return thresholds


class _RowSearch(NamedTuple):
    """Entries by label and descending value. A label selects its first `size`."""

    rows: Array
    labels: Array
    places: Array
    hits: Array
    can_end: Array
    indptr: Array
    settled: Counts
    weight: Array
    objective: Objective

    def measure(self, sizes: Array) -> tuple[Counts, float]:
        """Return each row's counts, and the objective."""
        chosen, n_rows = (
            np.flatnonzero(self.places < sizes[self.labels]),
            len(self.weight),
        )
        added = (
            np.bincount(self.rows[chosen], w, n_rows) for w in (self.hits[chosen], None)
        )
        counts = self.settled.plus(*added)
        return counts, float(self.weight @ self.objective._value(counts))

    def best_moves(self, sizes: Array, counts: Counts) -> tuple[Array, Array]:
        """Return each label's best size while the others stay, and what that gains."""
        # An entry's worth depends only on its row, its truth, and whether it is in.
        steps = (0, 1), (1, 1), (0, -1), (-1, -1)
        now = self.objective._value(counts)
        with np.errstate(all="ignore"):
            worth = [
                n * self.weight * (self.objective._value(counts.plus(tp, n)) - now)
                for tp, n in steps
            ]
        is_in = self.places < sizes[self.labels]
        changes = np.array(worth)[2 * is_in + self.hits, self.rows]
        totals = np.where(self.can_end, segment_cumsum(changes, self.indptr), -np.inf)
        highest = segment_reduce(np.maximum, totals, self.indptr).clip(min=0)
        ends = np.flatnonzero((totals == highest[self.labels]) & (totals > 0))[::-1]
        best = np.zeros_like(sizes)
        best[self.labels[ends]] = self.places[ends] + 1
        return best, highest - row_sums(changes * is_in, self.indptr)


def _ranked_columns(pool: Pool) -> tuple[Array, Array, Array, Array]:
    """Return rows, values and hits by label and descending value, and `indptr`."""
    columns = pool.entries.tocsc()
    hits = with_data(pool.entries, pool.hits).tocsc().data
    for _, block, indptr in segment_blocks(columns.indptr):
        order = grouped_order(segment_ids(indptr), columns.data[block])
        for array in columns.indices, columns.data, hits:
            array[block] = array[block][order]
    return columns.indices, columns.data, hits, columns.indptr
