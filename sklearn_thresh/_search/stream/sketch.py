"""All that a threshold search needs to know of the rows, in tables of fixed size."""

from typing import NamedTuple

import numpy as np

from ..._core.ordering import row_ranks
from ..._core.sparse import (
    BLOCK_ENTRIES,
    entry_positions,
    segment_blocks,
    segment_cumsum,
    segment_ids,
    spread,
)
from ..._core.training import TrainingSet
from ..._core.typing import Array
from ...metrics._counts import Counts
from ...metrics._objective import Objective
from .bins import Bins, combine

# Joining bins makes many temporaries; at this size they stay in the cache.
_BLOCK = BLOCK_ENTRIES // 8


class Sketch(NamedTuple):
    """Every label's bins, and its true rows. Never written to once built.

    Attributes
    ----------
    lowest, highest, true, false : ndarray of shape (n_labels, n_bins)
        As in `Bins`. A place without weight is empty.
    positives : ndarray of shape (n_labels,)
        Weight of the true rows, scored or not.
    total : float
        Weight of all rows.
    """

    lowest: Array
    highest: Array
    true: Array
    false: Array
    positives: Array
    total: float

    @classmethod
    def of(cls, data: TrainingSet, objective: Objective, n_bins: int) -> "Sketch":
        """Summarise rows. Only an objective averaged over rows affects the result."""
        entries = data.scores.entries
        true, false = data.hits, ~data.hits
        if objective._by_row:
            true, false = _gains_and_losses(data, objective)
        weights = data.entry_weights(entries)

        dtypes = entries.dtype, entries.dtype, np.float64, np.float64
        tables = [np.zeros((data.n_labels, n_bins), dtype) for dtype in dtypes]
        columns = entry_positions(entries).tocsc()
        for labels, block, indptr in segment_blocks(columns.indptr, _BLOCK):
            at = columns.data[block]
            scores, weight = entries.data[at], 1.0 if weights is None else weights[at]
            owners = segment_ids(indptr) + labels.start
            bins = Bins(owners, scores, scores, true[at] * weight, false[at] * weight)
            _store(combine([bins.take(bins.true + bins.false > 0)], n_bins), tables)
        return cls._make([*tables, data.positives, data.total_weight])

    def bins(self, labels: Array) -> Bins:
        """List the filled bins of some labels, given in ascending order."""
        n_bins = self.true.shape[1]
        filled = np.flatnonzero(self.true[labels] + self.false[labels] > 0)
        owners = labels[filled // n_bins]
        at = owners * n_bins + filled % n_bins
        return Bins(owners, *(table.take(at) for table in self[:4]))

    def merged(self, other: "Sketch") -> "Sketch":
        """Return the sketch of the rows of both, with as many bins as this one."""
        n_bins = self.true.shape[1]
        dtype = np.result_type(self.lowest, other.lowest)
        lowest, highest = self.lowest.astype(dtype), self.highest.astype(dtype)
        tables = [lowest, highest, self.true.copy(), self.false.copy()]
        changed = np.flatnonzero(other.true.any(axis=1) | other.false.any(axis=1))
        step = max(_BLOCK // n_bins, 1)
        for start in range(0, len(changed), step):
            labels = changed[start : start + step]
            for table in tables:
                table[labels] = 0
            _store(combine([self.bins(labels), other.bins(labels)], n_bins), tables)
        sums = self.positives + other.positives, self.total + other.total
        return Sketch._make([*tables, *sums])

    def faded(self, share: float, negligible: float) -> "Sketch":
        """Keep a share of every weight, and free the bins that become negligible."""
        weights = [share * each for each in self[2:-1]]
        for each in weights:
            each[each < negligible] = 0
        return Sketch._make([self.lowest, self.highest, *weights, share * self.total])

    def reordered(self, labels: Array) -> "Sketch":
        """Return the labels in another order."""
        return Sketch._make([*(each[labels] for each in self[:-1]), self.total])


def _store(bins: Bins, tables: list[Array]) -> None:
    starts = np.flatnonzero(np.diff(bins.labels, prepend=-1))
    places = np.arange(len(bins.labels))
    places -= spread(starts, np.append(starts, len(places)))
    at = bins.labels.astype(np.intp) * tables[0].shape[1] + places
    for table, column in zip(tables, bins[1:], strict=True):
        table.put(at, column)


def _gains_and_losses(data: TrainingSet, objective: Objective) -> tuple[Array, Array]:
    """Return how each entry changes its row's value, if all higher ones are selected.

    Unlike the rows' values, these changes can be added up for each label.
    """
    entries = data.scores.entries
    ranks = row_ranks(entries)
    at_rank = spread(entries.indptr[:-1], entries.indptr) + ranks
    ranked_hits = np.empty_like(data.hits)
    ranked_hits[at_rank] = data.hits
    tp = segment_cumsum(ranked_hits, entries.indptr)[at_rank]
    positives = spread(np.diff(data.y.indptr), entries.indptr)
    after = Counts(tp, ranks + 1, positives, data.n_labels)
    before = after._replace(tp=tp - data.hits, predicted=ranks)
    change = objective._value(after) - objective._value(before)
    return np.maximum(change, 0), np.maximum(-change, 0)
