"""All that a threshold search needs to know of the rows, in tables of fixed size."""

from typing import NamedTuple

import numpy as np

from ..._core.examples import row_blocks
from ..._core.ordering import row_ranks
from ..._core.output import check_dense_size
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
from ...metrics import Counts, Objective
from ..bins import row_hashes
from ..validation import N_FOLDS
from .bins import Bins, combine

# Joining bins makes many temporaries; at this size they stay in the cache.
_BLOCK = BLOCK_ENTRIES // 8
# With more labels memory matters most. Whole bins then go to the folds of a search.
_MAX_LABELS_WITH_FOLDS = 2**15


class Sketch(NamedTuple):
    """Every label's bins, and its true rows. Never written to once built.

    Attributes
    ----------
    lowest, highest : ndarray of shape (n_labels, n_bins)
    weights : ndarray of shape (n_labels, n_bins, 2, n_folds)
        As in `Bins`. A place without weight is empty. The folds are those by which the
        shrinkage would be chosen on the rows themselves.
    positives : ndarray of shape (n_labels,)
        Weight of the true rows, scored or not.
    total : float or ndarray of shape (n_labels,)
        Weight of all rows, or of each label's known rows if some are unknown.
    """

    lowest: Array
    highest: Array
    weights: Array
    positives: Array
    total: Array | float

    @classmethod
    def of(cls, data: TrainingSet, objective: Objective, n_bins: int) -> "Sketch":
        """Summarise rows. Only an objective averaged over rows affects the result."""
        data = data.with_known_scores()
        entries = data.scores.entries
        n_folds = N_FOLDS if data.n_labels <= _MAX_LABELS_WITH_FOLDS else 1
        shape = data.n_labels, n_bins, 2, n_folds
        check_dense_size(shape, itemsize=8, advice="Lower n_bins.")
        lowest, highest = (np.zeros(shape[:2], entries.dtype) for _ in range(2))
        sketch = cls(
            lowest, highest, np.zeros(shape), data.positives, data.label_totals
        )

        hits, amounts = data.hits, data.row_weights(entries)
        if objective._by_row:
            gains = _gains(data, objective)
            hits, amounts = (
                gains > 0,
                np.abs(gains if amounts is None else gains * amounts),
            )
        folds = spread((row_hashes(entries) % n_folds).astype(np.uint8), entries.indptr)
        columns = entry_positions(entries).tocsc()
        for labels, block, indptr in segment_blocks(columns.indptr, _BLOCK):
            at = columns.data[block]
            weights = np.zeros((len(at), 2, n_folds))
            places = np.arange(len(at)), hits[at].view(np.uint8), folds[at]
            weights[places] = 1 if amounts is None else amounts[at]
            scores = entries.data[at]
            bins = Bins(segment_ids(indptr) + labels.start, scores, scores, weights)
            if amounts is not None:
                bins = bins.take(np.flatnonzero(amounts[at]))
            sketch._store(combine([bins], n_bins))
        return sketch

    def bins(self, labels: Array) -> Bins:
        """List the filled bins of some labels, given in ascending order."""
        rows, places = np.einsum("lbtf->lb", self.weights[labels]).nonzero()
        owners = labels[rows]
        return Bins(owners, *(table[owners, places] for table in self[:3]))

    def merged(self, other: "Sketch") -> "Sketch":
        """Return the sketch of the rows of both, with as many bins as this one."""
        n_labels, n_bins = self.lowest.shape
        dtype = np.result_type(self.lowest, other.lowest)
        merged = Sketch(
            self.lowest.astype(dtype),
            self.highest.astype(dtype),
            self.weights.copy(),
            self.positives + other.positives,
            self.total + other.total,
        )
        changed = np.flatnonzero(other.weights.reshape(n_labels, -1).any(axis=1))
        for block in row_blocks(len(changed), n_bins, _BLOCK):
            labels = changed[block]
            for table in merged[:3]:
                table[labels] = 0
            merged._store(combine([self.bins(labels), other.bins(labels)], n_bins))
        return merged

    def faded(self, share: float, negligible: float) -> "Sketch":
        """Keep a share of every weight, and free the bins that become negligible."""
        weights, positives = share * self.weights, share * self.positives
        for each in weights, positives:
            each[each < negligible] = 0
        return Sketch(self.lowest, self.highest, weights, positives, share * self.total)

    def reordered(self, labels: Array) -> "Sketch":
        """Return the labels in another order."""
        return Sketch._make(np.take(t, labels, 0) if np.ndim(t) else t for t in self)

    def _store(self, bins: Bins) -> None:
        starts = np.flatnonzero(np.diff(bins.labels, prepend=-1))
        places = np.arange(len(bins.labels))
        places -= spread(starts, np.append(starts, len(places)))
        for table, column in zip(self[:3], bins[1:], strict=True):
            table[bins.labels, places] = column


def _gains(data: TrainingSet, objective: Objective) -> Array:
    """Return how each entry changes its row's value, if all higher ones are selected.

    Unlike the rows' values, these changes can be added up for each label.
    """
    entries = data.scores.entries
    ranks = row_ranks(entries)
    at_rank = spread(entries.indptr[:-1], entries.indptr) + ranks
    ranked_hits = np.empty_like(data.hits)
    ranked_hits[at_rank] = data.hits
    tp = segment_cumsum(ranked_hits, entries.indptr)[at_rank]
    nothing = Counts(0, 0, np.diff(data.y.indptr), data.row_totals)
    after = nothing.take(segment_ids(entries.indptr)).plus(tp, ranks + 1)
    before = after._replace(tp=tp - data.hits, predicted=ranks)
    return objective._value(after) - objective._value(before)
