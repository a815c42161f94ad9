"""The entries that a search decides on, and the counts that are settled already."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from .._core.sparse import keep_entries, segment_ids, segment_reduce, with_data
from .._core.training import TrainingSet
from .._core.typing import Array
from ..metrics import Counts
from .bins import Bins, choose_bins
from .histogram import Histogram


@dataclass(frozen=True, eq=False)
class Pool:
    """Entries that are selected when their value reaches a threshold.

    Attributes
    ----------
    data : TrainingSet
    entries : csr_array
        The entries to decide on.
    hits : ndarray of bool
        Mask over `entries.data` of the true labels.
    forced : ndarray of bool or None
        Mask over all scored entries of those that are selected in any case.
    """

    data: TrainingSet
    entries: sp.csr_array
    hits: Array
    forced: Array | None = None

    @classmethod
    def of(
        cls,
        data: TrainingSet,
        forced: Array | None = None,
        free: Array | None = None,
        values: Array | None = None,
    ) -> "Pool":
        """Pool the `free` entries, to be cut by their scores or by other `values`."""
        entries = data.scores.entries
        if values is not None:
            entries = with_data(entries, values)
        if data.unknown is not None:
            # Selecting an unknown cell changes no count.
            is_known = data.is_known(entries)
            free = is_known if free is None else free & is_known
            forced = None if forced is None else forced & is_known
        pool = cls(data, entries, data.hits, forced)
        return pool if free is None else pool.only(free)

    def only(self, keep: Array) -> "Pool":
        """Return the entries that a mask marks."""
        entries = keep_entries(self.entries, keep)
        return replace(self, entries=entries, hits=self.hits[keep])

    @cached_property
    def weights(self) -> Array | None:
        return self.data.row_weights(self.entries)

    @cached_property
    def bins(self) -> Bins:
        return choose_bins(self.entries, self.hits, self.data.weight)

    @cached_property
    def binned(self) -> Array:
        """The bin of each entry."""
        return self.bins.locate(self.entries.data)

    @cached_property
    def by_label(self) -> Histogram:
        shape = self.data.n_labels, len(self.bins.floors)
        return Histogram.of_entries(
            self.entries.indices, self.binned, self.hits, self.weights, shape
        )

    @property
    def by_row(self) -> Histogram:
        rows = segment_ids(self.entries.indptr)
        shape = self.data.n_samples, len(self.bins.floors)
        return Histogram.of_entries(rows, self.binned, self.hits, None, shape)

    def settled_by_label(self) -> Counts:
        return counts_by_label(self.data, self.forced)

    def settled_by_row(self) -> Counts:
        data = self.data
        tp, predicted = np.zeros((2, data.n_samples))
        if self.forced is not None:
            indptr = data.scores.entries.indptr
            tp += segment_reduce(np.add, self.forced & data.hits, indptr)
            predicted += segment_reduce(np.add, self.forced, indptr)
        return Counts(tp, predicted, np.diff(data.y.indptr), data.row_totals)


def counts_by_label(data: TrainingSet, selected: Array | None) -> Counts:
    """Count a selection given as a mask over the scored entries; None is empty."""
    tp, predicted = np.zeros((2, data.n_labels))
    if selected is not None:
        entries = data.scores.entries
        for sums, mask in (tp, selected & data.hits), (predicted, selected):
            chosen = keep_entries(entries, mask)
            sums += np.bincount(chosen.indices, data.entry_weights(chosen), len(sums))
    return Counts(tp, predicted, data.positives, data.label_totals)


def unlisted_rates(data: TrainingSet) -> tuple[Array, Array]:
    """Return the rate and the number of each label's true cells without a score."""
    listed = counts_by_label(data, np.ones(data.scores.entries.nnz, dtype=bool))
    missed = listed.fn.clip(min=0)
    others = (data.label_totals - listed.predicted).clip(min=0)
    # Each label starts with half a true row, at the rate of all labels.
    usual = (missed.sum() + 0.5) / (others.sum() + 50)
    return ((missed + 0.5) / (others + 0.5 / usual)).clip(max=0.5), missed
