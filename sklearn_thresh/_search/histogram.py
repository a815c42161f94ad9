"""Counts of each label's entries, and of its true ones, in bins that labels share."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from .._core.ordering import descending_order
from .._core.sparse import dense_entries, make_csr, segment_blocks, segment_reduce
from .._core.training import TrainingSet
from .._core.typing import Array
from .pool import Pool
from .ranking import Ranking

N_BINS = 32


class Bins(NamedTuple):
    """Ranges of scores, ascending.

    Attributes
    ----------
    starts, medians : ndarray of shape (n_bins,)
        Each bin's lowest and middle score.
    levels : ndarray of shape (n_bins,)
        The share of all entries that lie below the bin's middle.
    highest : float
        The highest score of all.
    """

    starts: Array
    medians: Array
    levels: Array
    highest: float

    def locate(self, values: Array) -> Array:
        """Return the bin of each value."""
        found = np.zeros(len(values), dtype=np.uint8)
        # With so few bins, comparing beats a binary search.
        for start in self.starts[1:]:
            found += (values >= start).view(np.uint8)
        return found


class Histogram(NamedTuple):
    """The weight of the entries in each (label, bin), and of the true ones."""

    cells: sp.csr_array
    true: Array

    @classmethod
    def of_tables(cls, weight: Array, true: Array) -> "Histogram":
        return cls(dense_entries(weight, weight > 0), true[weight > 0])


def choose_bins(ranking: Ranking) -> Bins:
    """Cut at quantiles that get finer towards the top, where the true labels are."""
    if ranking.weights is None:
        values, mass = np.sort(ranking.values), None
    else:
        order = descending_order(ranking.values)[::-1]
        values, mass = ranking.values[order], np.append(0, ranking.weights[order])
        mass = np.cumsum(mass, out=mass)
        mass /= mass[-1]

    def quantiles(levels: Array) -> Array:
        # The nudge keeps rounding from deciding a level that falls between two entries.
        levels = levels + 1e-11
        at = levels * len(values) if mass is None else mass.searchsorted(levels) - 1
        return values.take(at.astype(np.intp), mode="clip")

    hit_rate = np.average(ranking.hits, weights=ranking.weights)
    levels = expit(np.linspace(-3, -logit(hit_rate / 40), N_BINS - 1))
    starts = np.unique(quantiles(np.append(0, levels)))
    bounds = np.append(values.searchsorted(starts), len(values))
    below = bounds / len(values) if mass is None else mass[bounds]
    middles = np.clip((below[:-1] + below[1:]) / 2, 1e-9, 1 - 1e-9)
    return Bins(starts, quantiles(middles), middles, float(values[-1]))


def label_histogram(ranking: Ranking, bins: Bins) -> Histogram:
    """Count ranked entries; each label's cells are stored from its top bin down."""
    parts = []
    for _, block, indptr in segment_blocks(ranking.indptr):
        found, hits = bins.locate(ranking.values[block]), ranking.hits[block]
        is_bound = np.ones(len(found) + 1, dtype=bool)
        np.not_equal(found[1:], found[:-1], out=is_bound[1:-1])
        is_bound[indptr] = True
        bounds = np.flatnonzero(is_bound)
        if ranking.weights is None:
            weight = np.diff(bounds)
            true = np.diff(np.flatnonzero(hits).searchsorted(bounds))
        else:
            weight = segment_reduce(np.add, ranking.weights[block], bounds)
            true = segment_reduce(np.add, ranking.weights[block] * hits, bounds)
        sizes = np.diff(bounds.searchsorted(indptr))
        parts.append((weight, true, found[bounds[:-1]], sizes))
    weight, true, found, sizes = map(np.concatenate, zip(*parts, strict=True))
    indptr = np.append(0, np.cumsum(sizes))
    cells = make_csr(weight.astype(np.float64), found, indptr, len(bins.starts))
    return Histogram(cells, true.astype(np.float64))


def fold_histograms(
    pool: Pool, bins: Bins, labels: Array, n_folds: int
) -> list[tuple[Histogram, Histogram]]:
    """Split the rows, and return each fold's (train, test) counts for some labels."""
    data, entries = pool.data, pool.entries
    is_wanted = np.zeros(data.n_labels, dtype=bool)
    is_wanted[labels] = True
    kept = np.flatnonzero(is_wanted.take(entries.indices))
    per_row = np.diff(kept.searchsorted(entries.indptr))
    weights = None if data.weight is None else np.repeat(data.weight, per_row)

    shape = n_folds, len(labels), len(bins.starts)
    cells = np.repeat(_row_codes(data) % n_folds * len(labels), per_row)
    cells += (np.cumsum(is_wanted) - 1).take(entries.indices[kept])
    cells *= len(bins.starts)
    cells += bins.locate(entries.data[kept])
    cells *= 2
    cells += pool.hits[kept]
    counts = np.bincount(cells, weights, 2 * np.prod(shape)).astype(np.float64)
    false, true = np.moveaxis(counts.reshape(*shape, 2), -1, 0)
    weight = false + true
    return [
        (
            Histogram.of_tables(weight[others].sum(axis=0), true[others].sum(axis=0)),
            Histogram.of_tables(weight[fold], true[fold]),
        )
        for fold, others in enumerate(~np.eye(n_folds, dtype=bool))
    ]


def _row_codes(data: TrainingSet) -> Array:
    """Return each row's group, or else a hash of its scores.

    Copies of a row thus share a fold, and the order of the rows does not matter.
    """
    if data.groups is not None:
        return data.groups.astype(np.intp)
    entries = data.scores.entries
    with np.errstate(over="ignore"):
        bits = entries.data.astype(np.float32, copy=False).view(np.uint32)
    codes = segment_reduce(np.add, bits, entries.indptr).astype(np.uint64)
    codes += segment_reduce(np.add, entries.indices, entries.indptr).astype(np.uint64)
    # Fibonacci hashing: the high bits of the product depend on all bits of the code.
    codes *= np.uint64(0x9E3779B97F4A7C15)
    return (codes >> np.uint64(48)).astype(np.intp)
